-- build: cc -c $HERE/pause.c; ghc -v0 -O -with-rtsopts=-V0 -outputdir $OUT.d $SRC pause.o -optl-Wl,--wrap=traverseWeakPtrList -o $OUT
--
-- Stops, as $STOP says, in Haskell code (`loop`), in an unsafe call of C (`call`) or in a collection (`collection`).
-- With `moment`, the collection goes on once a tracer has stopped the program.
-- One chain is then held only by the innermost frame, and one only by a CAF that the running code mentions.
module Main (main, later) where

import Control.Exception (evaluate)
import Control.Monad (foldM, when)
import Data.IORef
import Foreign
import Foreign.C
import System.Environment
import System.IO.Unsafe (unsafePerformIO)
import System.Mem (performMajorGC)

foreign import ccall unsafe "say_ready_and_wait" wait :: IO ()
foreign import ccall unsafe "say_ready_once_set" watch :: Ptr CInt -> IO ()
foreign import ccall unsafe "pause_next_collection" pauseNextCollection :: IO ()

data Local = Local !Int !Local | NoLocal
data Later = Later !Int !Later | NoLater

later :: IORef Later
later = unsafePerformIO (newIORef NoLater)
{-# NOINLINE later #-}

chain :: (Int -> a -> a) -> a -> Int -> IO a
chain link end count = foldM (\rest n -> evaluate (link n rest)) end [1 .. count]
{-# NOINLINE chain #-}

use :: a -> b -> IO ()
use a b = evaluate a >> evaluate b >> return ()
{-# NOINLINE use #-}

-- It allocates nothing, so the runtime never interrupts it.
spin :: Ptr CInt -> Local -> IO ()
spin flag local = go >> readIORef later >>= use local
  where go = poke flag 1 >> peekElemOff flag 1 >>= \done -> when (done == 0) go
{-# NOINLINE spin #-}

call :: Local -> IO ()
call local = wait >> readIORef later >>= use local
{-# NOINLINE call #-}

main :: IO ()
main = do
  [path] <- getArgs
  stop <- getEnv "STOP"
  writeFile path "count\tghc\tMain\\.Local\t30000\t0\nretained\tMain\\.later\t960000\t1\n"
  chain Later NoLater 40000 >>= writeIORef later
  local <- chain Local NoLocal 30000
  flag <- callocArray 2
  case stop of
    "loop" -> watch flag >> spin flag local
    "call" -> call local
    _ -> pauseNextCollection >> performMajorGC >> call local
