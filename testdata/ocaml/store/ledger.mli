type t
type order = { id : int; item : string; price : float; paid : bool; note : string option; grade : char }

val create : unit -> t
val add : t -> order -> unit
val remember : int -> unit
val hidden_bytes : (Obj.t -> int) -> (string * int) list

module Index : sig
  type 'a t

  val of_list : (string * 'a) list -> 'a t
end

module Ranked (Key : Set.OrderedType) : sig
  type t

  val of_list : Key.t list -> t
end
