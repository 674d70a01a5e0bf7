(* Two maps whose old versions are garbage. Their values differ only in a number, which tells their true type. Each
   line of input makes more garbage, so the collector is met in all its phases.
   build: cp "$SRC" garbage.ml && ocamlopt -g -bin-annot garbage.ml -o "$OUT" *)
module Numbers = Map.Make (Int)

type bid = { bid_side : int; bid_price : int }
type ask = { ask_side : int; ask_price : int }
type trade = { buyer : bid; seller : ask; volume : int; fee : int }

let bids = ref Numbers.empty
let asks = ref Numbers.empty
let last_trade = ref None
let tuple = ref None
let nested = ref None

let churn () =
  for price = 1 to 3000 do
    let buyer = { bid_side = 1; bid_price = price } and seller = { ask_side = 2; ask_price = price } in
    bids := Numbers.add (Random.int 2000) buyer !bids;
    asks := Numbers.add (Random.int 2000) seller !asks;
    last_trade := Some { buyer; seller; volume = 3; fee = price };
    tuple := Some (seller, buyer, 4, price);
    nested := Some (buyer, (price, (seller, 0)))
  done

let () =
  Gc.set { (Gc.get ()) with minor_heap_size = 16384; max_overhead = 1_000_000 };
  close_out (open_out Sys.argv.(1));
  try
    while true do
      churn ();
      print_endline "ready";
      ignore (input_line stdin)
    done
  with End_of_file -> ()
