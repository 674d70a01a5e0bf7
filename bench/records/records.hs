-- Keeps as many records as its argument says, prints `ready`, and ends when its stdin closes.
import qualified Data.IntMap.Strict as IntMap
import System.Environment (getArgs)
import System.IO (hFlush, isEOF, stdout)

data Record = Record {number :: !Integer, tags :: ![Int]}

main :: IO ()
main = do
  [count] <- map read <$> getArgs
  let records = IntMap.fromList [(i, Record (toInteger i) [i, i + 1]) | i <- [1 .. count]]
  records `seq` putStrLn "ready"
  hFlush stdout
  _ <- isEOF
  print (sum (map (length . tags) (IntMap.elems records)))
