-- The tracker keeps the first sixteen bytes of each datagram as a key, without copying them. Every such slice in
-- knownPeers holds its whole pinned ByteString buffer.
-- needs: ghc
-- build: ghc -v0 -O -with-rtsopts=-T -outputdir "$OUT.d" "$SRC" -o "$OUT"
module Main (main) where

import Control.Exception (evaluate)
import Control.Monad (forM_)
import qualified Data.ByteString.Char8 as Bytes
import Data.IORef
import qualified Data.IntMap.Strict as IntMap
import qualified Data.Map.Strict as Map
import GHC.Stats
import System.Environment (getArgs)
import System.IO
import System.Mem (performMajorGC)

data Peer = Peer { peerId :: !Bytes.ByteString, lastHeard :: !Int }
data Tracker = Tracker { knownPeers :: IORef (Map.Map Int Peer), quotas :: IntMap.IntMap Int }

announce :: Tracker -> Int -> Bytes.ByteString -> IO ()
announce tracker now datagram = modifyIORef' (knownPeers tracker) (Map.insert now (Peer (Bytes.take 16 datagram) now))
{-# NOINLINE announce #-}

inUse :: IO Int
inUse = performMajorGC >> fromIntegral . gcdetails_live_bytes . gc <$> getRTSStats

main :: IO ()
main = do
  [path] <- getArgs
  tracker <- Tracker <$> newIORef Map.empty <*> evaluate (IntMap.fromList [(n, n * 3) | n <- [1 .. 60000]])
  before <- inUse
  forM_ [1 .. 6000] $ \n ->
    announce tracker n (Bytes.pack ("peer-hello " ++ show n) <> Bytes.replicate 8000 'x')
  after <- inUse
  writeFile path ("cause\tknownPeers|\\bPeer\\b|ByteString|PlainPtr|peer-hello\t" ++ show (after - before) ++ "\t30\n")
  putStrLn "ready" >> hFlush stdout
  input <- Bytes.getContents
  peers <- readIORef (knownPeers tracker)
  let heard = sum [lastHeard peer | peer <- Map.elems peers, peerId peer == input]
  hPutStr stderr (maybe "" show (IntMap.lookup heard (quotas tracker)))
