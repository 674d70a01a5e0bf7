(* build: bash $HERE/store/build.sh ${TOOL:-ocamlopt}

   One variable for each kind of type, beside a library whose interface hides much. *)

open Store

type point = { x : float; y : float }
type shape = Dot | Circle of point * int | Blank | Polygon of { corners : point list; name : string }
type 'a tree = Node of 'a * 'a tree array
type json = [ `Null | `Text of string | `List of json list ]
type boxed = { inside : string }
type wrapped = Wrapped of boxed [@@unboxed]
type _ term = Number : int -> int term | Pair : 'a term * 'b term -> ('a * 'b) term
type badge = { owner : string }
type customer = { alias : string }
type liar = { first : int; second : int }
type 'a nest = Flat of 'a | Deep of ('a * 'a) nest

module Customers = Ledger.Ranked (struct
  type t = customer

  let compare = compare
end)

module Numbers = Set.Make (Int)

module By_name = Hashtbl.Make (struct
  type t = string

  let equal = String.equal
  let hash = Hashtbl.hash
end)

module Inner = struct
  type note = { text : string }

  let notes = List.init 700 (fun i -> { text = string_of_int i })
end

let n = 1000
let text = Printf.sprintf "%020d"
let point i = { x = float i; y = 0.5 }
let ledger = Ledger.create ()
let order = { Ledger.id = Sys.opaque_identity (-7); item = "tea\n"; price = 2.; paid = true; note = None; grade = 'A' }

let shapes =
  Array.init n (fun i -> if i mod 2 = 0 then Circle (point i, i) else Polygon { corners = [ point i ]; name = text i })

let tree = Node (text 0, Array.init n (fun i -> Node (text i, [||])))
let document : json = `List (List.init n (fun i -> `Text (text i)))
let wrapped = List.init n (fun i -> Wrapped { inside = text i })
let terms = List.init n (fun i -> Pair (Number i, Number i))
let badges = Ledger.Index.of_list (List.init n (fun i -> (text i, { owner = text i })))
let customers = Customers.of_list (List.init n (fun i -> { alias = text i }))
let numbers = Numbers.of_list (List.init n Fun.id)
let pairs = By_name.create 8
let delayed = List.init n (fun i -> lazy (Bytes.make (i mod 8) 'z'))
let nest = Deep (Deep (Flat ((text 1, text 2), (text 3, text 4))))
let liars : liar list = List.init n (fun i -> Obj.magic (text i, text i))
let[@inline never] scale factors offset x = (factors.(0) * x) + offset
let partial = List.init n (fun i -> (Sys.opaque_identity scale) [| i; i; i |])
let shadowed = List.init n text
let shadowed_bytes = Truth.reachable shadowed
let shadowed = Sys.opaque_identity 0

let () =
  for i = 1 to n do
    Ledger.add ledger { order with id = i };
    Ledger.remember i;
    By_name.add pairs (text i) (i, Int64.of_int i)
  done;
  List.iter (fun value -> ignore (Lazy.force value)) delayed;
  let open Truth in
  settle ();
  live ();
  object_at order "Store.Ledger.order";
  object_at ledger "Store.Ledger.t";
  object_at (Lazy.force (List.hd delayed)) "bytes";
  object_at nest "string Shop.nest";
  List.iter
    (fun (name, number) -> count name number)
    [ ("Store.Ledger.page", n); ("Store.Ledger.memo", n); ("Store.Ledger.Audit.line", n); ("Shop.shape", n);
      ("Shop.point", n); ("string Shop.tree", n + 1); ("Shop.json", n + 1); ("Shop.boxed", n);
      ("(int * int) Shop.term", n); ("int Shop.term", 2 * n); ("Shop.badge Store.Ledger.Index.t", n);
      ("Shop.badge", n); ("Shop.Customers.t", n); ("Shop.customer", n); ("Shop.Numbers.t", n); ("int * int64", n);
      ("int64", n); ("(string, int * int64) Hashtbl.bucketlist", n); ("Shop.Inner.note", 700); ("Shop.liar", 0);
      ("closure Shop.scale (partial)", n) ];
  retained "Shop.Inner.notes" (reachable Inner.notes);
  retained "Shop.shapes" (reachable shapes);
  retained "Shop.shadowed" shadowed_bytes;
  List.iter (fun (name, bytes) -> retained ("Store.Ledger." ^ name) bytes) (Ledger.hidden_bytes reachable);
  wait ()
