// A script engine interns every string that a script builds, and nothing is ever taken out of the interner.
// build: rustc --edition 2021 -g -C opt-level=2 -A dead_code --crate-name app "$SRC" -o "$OUT"
use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

#[derive(Default)]
struct Interner { known: HashSet<Rc<str>>, by_number: Vec<Rc<str>> }
impl Interner {
    fn intern(&mut self, text: &str) -> Rc<str> {
        if let Some(found) = self.known.get(text) { return found.clone(); }
        let made: Rc<str> = text.into();
        self.known.insert(made.clone());
        self.by_number.push(made.clone());
        made
    }
}
struct Function { name: Rc<str>, code: Vec<u32> }
struct Compiler { interner: Rc<RefCell<Interner>>, functions: Vec<Function> }
struct Machine { interner: Rc<RefCell<Interner>>, globals: HashMap<Rc<str>, Rc<str>> }

fn main() {
    let interner = Rc::new(RefCell::new(Interner::default()));
    let mut compiler = Compiler { interner: interner.clone(), functions: Vec::new() };
    let mut machine = Machine { interner, globals: HashMap::new() };
    for i in 0..2500 {
        let name = compiler.interner.borrow_mut().intern(&format!("function{i}"));
        compiler.functions.push(Function { name, code: vec![i; 1000] });
    }
    let before = heap_used();
    for i in 0..250000 {
        let mut interner = machine.interner.borrow_mut();
        let line = interner.intern(&format!("tick {i}: the player moved to another room and the door closed behind them"));
        machine.globals.insert(interner.intern("status"), line);
    }
    report("[Ii]nterner", heap_used() - before);
    std::hint::black_box((&compiler, &machine));
}

include!("cause.rs.in");
