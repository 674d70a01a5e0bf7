(* Keeps as many records as its argument says, prints `ready`, and ends when its stdin closes. *)
type record = { name : string; tags : int list }

let records : (int, record) Hashtbl.t = Hashtbl.create 16

let () =
  for i = 1 to int_of_string Sys.argv.(1) do
    Hashtbl.add records i { name = "record " ^ string_of_int i; tags = [ i; i + 1 ] }
  done;
  print_endline "ready";
  try ignore (read_line ()) with End_of_file -> ()
