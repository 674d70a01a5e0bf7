// A theme remembers its observers by Weak and never drops the dead ones. A Weak keeps the whole allocation of its Rc,
// and each closed Minimap has its pixels inline. The open documents are the decoy.
// build: rustc --edition 2021 -g -C opt-level=2 --crate-name app "$SRC" -o "$OUT"
use std::cell::{Cell, RefCell};
use std::hint::black_box;
use std::rc::{Rc, Weak};

struct Minimap {
    stale: Cell<bool>,
    pixels: [u32; 48 * 48],
}

#[derive(Default)]
struct Theme {
    observers: RefCell<Vec<Weak<Minimap>>>,
}

impl Theme {
    fn changed(&self) {
        for minimap in self.observers.borrow().iter().filter_map(Weak::upgrade) {
            minimap.stale.set(true);
        }
    }
}

struct Document {
    lines: Vec<String>,
}

struct Workspace {
    documents: Vec<Document>,
    theme: Rc<Theme>,
    preview: Option<Rc<Minimap>>,
}

impl Workspace {
    #[inline(never)]
    fn hover(&mut self, tab: usize) {
        let lines = &self.documents[tab % self.documents.len()].lines;
        let pixels = std::array::from_fn(|at| 0xff20_2000 | lines[at / 48].len() as u32);
        let minimap = Rc::new(Minimap { stale: Cell::new(false), pixels });
        black_box(&minimap.pixels);
        self.theme.observers.borrow_mut().push(Rc::downgrade(&minimap));
        self.preview = Some(minimap);
    }
}

fn main() {
    let open = |tab| Document { lines: (0..2500).map(|n| format!("paragraph {n} of chapter {tab}")).collect() };
    let mut workspace = Workspace { documents: (0..40).map(open).collect(), theme: Rc::default(), preview: None };
    let before = allocated();
    for tab in 0..6500 {
        workspace.hover(tab);
    }
    workspace.preview = None;
    workspace.theme.changed();
    report(r"\bobservers\b|\bMinimap\b", allocated() - before);
    black_box(&workspace);
}

fn allocated() -> usize {
    #[repr(C)]
    struct Mallinfo2([usize; 10]);
    extern "C" {
        fn mallinfo2() -> Mallinfo2;
    }
    let Mallinfo2(fields) = unsafe { mallinfo2() };
    fields[4] + fields[7] // hblkhd and uordblks
}

fn report(cause: &str, bytes: usize) {
    let path = std::env::args().nth(1).expect("the path of the truth file");
    std::fs::write(path, format!("cause\t{cause}\t{bytes}\t25\n")).unwrap();
    println!("ready");
    std::io::stdin().lines().for_each(drop);
}
