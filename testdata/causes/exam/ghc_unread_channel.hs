-- Frames are published on a channel made by newTChan instead of newBroadcastTChan. The viewer reads a duplicate, so
-- the original's read end in cameraFeed keeps every Snapshot. The map of presets is the decoy.
--
-- needs: ghc
-- build: ghc -v0 -O -threaded -with-rtsopts=-T -outputdir "$OUT.d" "$SRC" -o "$OUT"
module Main (main) where

import Control.Concurrent.STM
import Control.Exception (evaluate)
import Control.Monad (forM_)
import qualified Data.ByteString as Bytes
import qualified Data.IntMap.Strict as IntMap
import GHC.Stats
import System.Environment (getArgs)
import System.IO
import System.Mem (performMajorGC)

data Snapshot = Snapshot { takenAt :: !Int, jpeg :: !Bytes.ByteString }
data Preset = Preset !Double !Double
data Camera = Camera { cameraFeed :: TChan Snapshot, presets :: IntMap.IntMap Preset }

publish :: Camera -> Int -> IO ()
publish camera n = atomically . writeTChan (cameraFeed camera) $! Snapshot n image
  where image = Bytes.replicate (14000 + n * 37 `mod` 16000) (fromIntegral n)
{-# NOINLINE publish #-}

liveBytes :: IO Integer
liveBytes = performMajorGC >> toInteger . gcdetails_live_bytes . gc <$> getRTSStats

main :: IO ()
main = do
  [truth] <- getArgs
  feed <- newTChanIO
  camera <- Camera feed <$> evaluate (IntMap.fromList [(n, Preset (fromIntegral n) 1) | n <- [1 .. 40000]])
  viewer <- atomically (dupTChan feed)
  before <- liveBytes
  forM_ [1 .. 2600] $ \n -> do
    publish camera n
    shown <- atomically (readTChan viewer)
    evaluate (takenAt shown + Bytes.length (jpeg shown))
  after <- liveBytes
  writeFile truth $ "cause\tcameraFeed|\\bSnapshot\\b|TChan|TCons\t" ++ show (after - before) ++ "\t25\n"
  putStrLn "ready"
  hFlush stdout
  input <- getContents
  publish camera (length input)
  oldest <- atomically (readTChan (cameraFeed camera))
  _ <- evaluate (takenAt oldest + IntMap.size (presets camera))
  pure ()
