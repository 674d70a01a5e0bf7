(* build: cp $SRC $HERE/truth.ml . && ocamlopt -g -bin-annot truth.ml busy.ml -o $OUT

   Never stops allocating, so a snapshot finds it in OCaml code, in a C function or in the collector.
   At any moment the ring holds 1000 records, all of them young or nearly so. *)

type sample = { serial : int; label : string }

let ring = Array.init 1000 (fun serial -> { serial; label = "" })

let[@inline never] spin () =
  let held = Bytes.create 500_000 in
  let compacts = Sys.getenv_opt "COMPACT" <> None in
  Truth.ready ();
  for serial = 0 to max_int do
    ring.(serial mod 1000) <- { serial; label = (if serial mod 4 = 0 then Bytes.to_string (Bytes.create 3) else "") };
    if compacts && serial mod 1000 = 0 then Gc.compact ()
  done;
  ignore (Sys.opaque_identity held)

let () =
  Truth.count "Busy.sample" 1000;
  spin ()
