-- build: ghc -v0 -O $FLAGS -rtsopts -with-rtsopts='-T -A8m' -outputdir $OUT.d $SRC -o $OUT
--
-- Each kind of closure and root under a top-level variable of its own, weighed by the collector.
{-# LANGUAGE MagicHash, UnboxedTuples #-}
module Main (main, boxed, small, bytes, pinned, partial, keys, shared, sample, buffer, gate) where

import Control.Concurrent
import Control.Exception (evaluate)
import Control.Monad
import Data.Array
import Data.Array.Unboxed (UArray)
import qualified Data.Array.Unboxed as Unboxed
import Data.IORef
import Data.List (intercalate)
import Foreign hiding (void)
import GHC.Conc
import GHC.Exts
import GHC.IO (IO (..))
import GHC.Stats
import System.Environment (getArgs)
import System.IO
import System.IO.Unsafe (unsafePerformIO)
import System.Mem (performMajorGC)

-- One chain for each holder, so that the counts tell what was missed.
data Held = Held !Int !Held | NoHeld
data Parked = Parked !Int !Parked | NoParked
data Stable = Stable !Int !Stable | NoStable
data Kept = Kept !Int !Kept | NoKept
data Dropped = Dropped !Int !Dropped | NoDropped
data Cell = Cell !Int
data Small = Small (SmallArray# Cell)
data Colour = Red | Green
data Sample = Sample String [Int] (Maybe Double) (Char, Colour) Int !Int !Double

variable :: IO (IORef a)
variable = newIORef undefined

boxed :: IORef (Array Int Cell)
boxed = unsafePerformIO variable
{-# NOINLINE boxed #-}

small :: IORef Small
small = unsafePerformIO variable
{-# NOINLINE small #-}

bytes :: IORef (UArray Int Word8)
bytes = unsafePerformIO variable
{-# NOINLINE bytes #-}

pinned :: IORef [ForeignPtr Word8]
pinned = unsafePerformIO variable
{-# NOINLINE pinned #-}

partial :: IORef (Int -> Int)
partial = unsafePerformIO variable
{-# NOINLINE partial #-}

keys :: IORef (IORef ())
keys = unsafePerformIO variable
{-# NOINLINE keys #-}

shared :: IORef (TVar Held)
shared = unsafePerformIO variable
{-# NOINLINE shared #-}

sample :: IORef Sample
sample = unsafePerformIO variable
{-# NOINLINE sample #-}

buffer :: IORef (ForeignPtr Word8)
buffer = unsafePerformIO variable
{-# NOINLINE buffer #-}

gate :: MVar Int
gate = unsafePerformIO newEmptyMVar
{-# NOINLINE gate #-}

-- Not exported, so it has no symbol.
hidden :: IORef Held
hidden = unsafePerformIO variable
{-# NOINLINE hidden #-}

chain :: (Int -> a -> a) -> a -> Int -> IO a
chain link end count = foldM (\rest n -> evaluate (link n rest)) end [1 .. count]
{-# NOINLINE chain #-}

opaque :: a -> IO a
opaque = evaluate
{-# NOINLINE opaque #-}

newSmall :: Int -> IO Small
newSmall (I# count) = IO $ \s -> case newSmallArray# count (Cell 0) s of
  (# s', array #) -> case unsafeFreezeSmallArray# array s' of (# s'', frozen #) -> (# s'', Small frozen #)

firstPlus :: Held -> Int -> Int
firstPlus (Held n _) m = n + m
firstPlus NoHeld m = m
{-# NOINLINE firstPlus #-}

-- Waits under a stack of many chunks, each frame of which holds one more value.
descend :: MVar () -> Int -> IO Int
descend arrived 0 = putMVar arrived () >> readMVar gate
descend arrived depth = do
  value <- opaque (Parked depth NoParked)
  below <- descend arrived (depth - 1)
  _ <- opaque value
  return $! below + 1

growth :: IO () -> IO Int
growth action = do
  before <- liveBytes
  action
  after <- liveBytes
  evaluate (after - before)
  where liveBytes = performMajorGC >> getRTSStats >>= evaluate . fromIntegral . gcdetails_live_bytes . gc

attach :: IORef () -> a -> IO ()
attach key value = void $ mkWeakIORef key (void (opaque value))
{-# NOINLINE attach #-}

main :: IO ()
main = do
  [path] <- getArgs
  out <- openFile path WriteMode
  let claim = hPutStrLn out . intercalate "\t"
      weigh name action = growth action >>= \size -> claim ["retained", name, show size, "1"]
      count name n = claim ["count", "ghc", name, show (n :: Int), "0"]
      store ref value = writeIORef ref $! value
  _ <- mapM opaque [1 .. 30000 :: Int] -- grows the stack before anything is weighed
  weigh "Main\\.boxed" $ mapM (opaque . Cell) [1 .. 30000] >>= store boxed . listArray (1, 30000)
  weigh "Main\\.small" $ opaque 50000 >>= newSmall >>= store small
  weigh "Main\\.bytes" $ opaque 3000000 >>= \size -> store bytes (Unboxed.listArray (1, size) (repeat 0x41))
  weigh "Main\\.pinned" $ replicateM 100 (mallocForeignPtrBytes 20000) >>= store pinned
  weigh "Main\\.partial" $ join (liftM2 (\f held -> store partial (f held)) (opaque firstPlus) (chain Held NoHeld 20000))
  weigh "Main\\.shared" $ chain Held NoHeld 21000 >>= newTVarIO >>= store shared
  weigh "Main\\.keys" $ newIORef () >>= \key -> chain Kept NoKept 22000 >>= attach key >> store keys key
  chain Held NoHeld 23000 >>= store hidden
  _ <- chain Stable NoStable 24000 >>= newStablePtr
  arrived <- newEmptyMVar
  _ <- forkIO $ void (descend arrived 25000)
  _ <- forkIO $ atomically $ unsafeIOToSTM (readIORef shared) >>= readTVar >>= \held -> when (firstPlus held 0 > 0) retry
  takeMVar arrived
  n <- opaque 7
  sample' <- liftM2 (\list real -> Sample "tea" list (Just real) ('x', Green) (sum [1 .. n]) (n * 6) (fromIntegral n / 2))
                    (mapM (opaque . (* n)) [1, 2, 300]) (opaque (fromIntegral n / 4))
  case sample' of Sample name _ _ _ _ _ _ -> opaque (length name) >> store sample sample'
  mallocBytes 70001 >>= newForeignPtr finalizerFree >>= store buffer
  performMajorGC

  -- No collection runs below this line.
  join (liftM2 attach (newIORef ()) (chain Dropped NoDropped 26000))
  _ <- mallocBytes 90001 >>= newForeignPtr finalizerFree :: IO (ForeignPtr Word8)
  count "Main\\.Cell" 30000
  count "Main\\.Held" (20000 + 21000 + 23000)
  count "Main\\.Kept" 22000
  count "Main\\.Stable" 24000
  count "Main\\.Parked" 25000
  count "Main\\.Dropped" 0
  hClose out
  putStrLn "ready" >> hFlush stdout
  getContents >>= evaluate . length >> finish

-- Keeps the variables alive without holding their values in a stack frame.
finish :: IO ()
finish = do
  use boxed >> use small >> use bytes >> use pinned >> use partial >> use keys
  use shared >> use sample >> use buffer >> use hidden >> putMVar gate 0
  where use ref = readIORef ref >>= void . evaluate
{-# NOINLINE finish #-}
