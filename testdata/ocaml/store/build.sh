#!/bin/bash
# Builds shop.ml and the library Store in the current folder, with the tool that is named: ocamlopt or dune.
set -e
mkdir store
cp "$HERE"/store/ledger.ml* store
cp "$SRC" "$HERE/truth.ml" .
if [ "$1" = dune ]; then
	echo '(lang dune 2.9)' >dune-project
	echo '(library (name store))' >store/dune
	echo '(executable (name shop) (flags -w -a) (libraries store))' >dune
	dune build --root . -j 1 ./shop.exe @check
	ln -s _build/default/shop.exe "$OUT"
	exit
fi
mv store/ledger.ml store/store__Ledger.ml
mv store/ledger.mli store/store__Ledger.mli
echo 'module Ledger = Store__Ledger' >store/store.ml
ocamlopt -g -bin-annot -w -a -I store store/store__Ledger.mli store/store__Ledger.ml store/store.ml truth.ml shop.ml -o "$OUT"
