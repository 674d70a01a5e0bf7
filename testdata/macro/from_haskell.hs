-- build: ghc -v0 -O -outputdir . -I"$KIT/../client" -o "$OUT" "$SRC"
{-# LANGUAGE CApiFFI #-}
import Control.Exception (evaluate)
import Data.IORef
import Foreign.C.String (CString, withCString)
import System.Environment (getArgs)

foreign import capi safe "heapinspect.h HEAPINSPECT_SNAPSHOT" c_snapshot :: CString -> IO ()

snapshot :: String -> IO ()
snapshot label = withCString label c_snapshot

data Order = Order !Int !Int

main :: IO ()
main = do
  orders <- newIORef []
  first <- length <$> getArgs -- not a constant, or GHC would make some orders static
  snapshot "before"
  mapM (\i -> evaluate (Order i (i + 1))) [first + 1 .. first + 5000] >>= writeIORef orders
  snapshot "after"
  total <- sum . map (\(Order i j) -> j - i) <$> readIORef orders
  putStrLn (if total == 5000 then "done" else "wrong")
