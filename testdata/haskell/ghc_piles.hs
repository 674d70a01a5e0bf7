-- Piles whose own names are hard to see: values in a channel, and what many blocked threads hold.
--
-- build: ghc -v0 -O -with-rtsopts=-c -outputdir "$OUT.d" "$SRC" -o "$OUT"
module Main (main) where

import Control.Concurrent
import Control.Exception (evaluate)
import Control.Monad
import Data.Array.Unboxed
import Data.Word
import System.Environment (getArgs)
import System.IO
import System.Mem (performMajorGC)

data Event = Event Int (UArray Int Word8)

bytes :: Int -> UArray Int Word8
bytes n = listArray (1, 8000) (repeat (fromIntegral n))
{-# NOINLINE bytes #-}

main :: IO ()
main = do
  [path] <- getArgs
  events <- newChan
  gate <- newEmptyMVar
  forM_ [1 .. 1000] $ \n -> do
    body <- evaluate (bytes n)
    writeChan events (Event n body)
  forM_ [1 .. 700] $ \n -> do
    page <- evaluate (bytes (-n))
    forkIO (readMVar gate >> print page)
  yield
  performMajorGC
  writeFile path "cause\tkeeps (999|1,000) Main\\.Event\t8000000\t25\ncause\tkeeps 700 TSO \\(threads\\)\t6300000\t25\n"
  putStrLn "ready" >> hFlush stdout
  _ <- getContents >>= evaluate . length
  putMVar gate ()
  readChan events >>= \(Event n _) -> print n
