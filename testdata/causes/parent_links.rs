// Scopes hold their parents by Rc instead of Weak, so the tree of every finished analysis stays as a cycle.
// build: rustc --edition 2021 -g -C opt-level=2 -A dead_code --crate-name app "$SRC" -o "$OUT"
use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

struct Symbol { name: String, line: u32 }
struct Scope { parent: Option<Rc<RefCell<Scope>>>, children: Vec<Rc<RefCell<Scope>>>, symbols: Vec<Symbol> }
struct Workspace { sources: HashMap<u32, String>, latest: Option<Rc<RefCell<Scope>>> }

#[inline(never)]
fn analyse(parent: Option<Rc<RefCell<Scope>>>, depth: u32) -> Rc<RefCell<Scope>> {
    let symbols = (0..6).map(|line| Symbol { name: format!("variable_{depth}_{line}"), line }).collect();
    let scope = Rc::new(RefCell::new(Scope { parent, children: Vec::new(), symbols }));
    for _ in 0..depth {
        let child = analyse(Some(scope.clone()), depth - 1);
        scope.borrow_mut().children.push(child);
    }
    scope
}

fn main() {
    let mut workspace = Workspace { sources: (0..500).map(|i| (i, "s".repeat(20000))).collect(), latest: None };
    let before = heap_used();
    for _ in 0..1100 { workspace.latest = Some(analyse(None, 4)); }
    report(r"\bScope\b", heap_used() - before);
    std::hint::black_box(&workspace);
}

include!("cause.rs.in");
