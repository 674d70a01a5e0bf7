-- build: cc -c $HERE/provenance.c && ghc -v0 -O -fno-worker-wrapper -outputdir $OUT.d $SRC provenance.o -optl-Wl,-u,provenance -o $OUT
--
-- A counter that is never evaluated, packed strings, and so many stable pointers that their table has moved.
module Main (main, recordHit, serve, Handler (..)) where

import Control.Exception (evaluate)
import Control.Monad
import qualified Data.ByteString.Char8 as Bytes
import qualified Data.ByteString.Short as Short
import Data.IORef
import qualified Data.Text as Text
import Foreign.StablePtr
import System.Environment (getArgs)
import System.IO
import System.Mem (performMajorGC)

data Request = Request !Int !Short.ShortByteString
data Handler = Handler !Int !Int
data Strings = Strings Text.Text Bytes.ByteString Short.ShortByteString

weigh :: Request -> Int
weigh (Request path body) = path + Short.length body
{-# NOINLINE weigh #-}

recordHit :: IORef Int -> Request -> IO ()
recordHit total request = modifyIORef total (+ weigh request)
{-# NOINLINE recordHit #-}

serve :: IORef Int -> IO ()
serve total = do
  putStrLn "ready" >> hFlush stdout
  _ <- isEOF
  readIORef total >>= print
{-# NOINLINE serve #-}

main :: IO ()
main = do
  [path] <- getArgs
  total <- newIORef 0
  forM_ [1 .. 20000] $ \n -> recordHit total $! Request n (Short.pack (replicate 100 (fromIntegral n)))
  forM_ [1 .. 3000] $ \n -> newStablePtr $! Handler n n
  let word = take (length path `min` 3 + 2) "t\233a for two"
  strings <- liftM3 Strings (evaluate (Text.drop 1 (Text.pack ('-' : word))))
                            (evaluate (Bytes.drop 1 (Bytes.pack ('-' : word))))
                            (evaluate (Short.toShort (Bytes.pack word)))
  _ <- newStablePtr $! strings
  performMajorGC
  writeFile path "count\tghc\tMain\\.Request\t20000\t0\ncount\tghc\tMain\\.Handler\t3000\t0\n"
  serve total
