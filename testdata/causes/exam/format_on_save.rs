// An editor keeps its text in a persistent rope, so that an undo step is cheap, but format-on-save rebuilds the rope
// and shares nothing. Each Revision in the document's undo_tree then holds a whole copy of the text.
// build: rustc --edition 2021 -g -C opt-level=1 -A dead_code --crate-name app "$SRC" -o "$OUT"
use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;
use std::sync::Arc;

enum Rope {
    Leaf(String),
    Branch { length: usize, halves: [Arc<Rope>; 2] },
}

struct Revision {
    parent: Option<usize>,
    text: Arc<Rope>,
    cursor: usize,
}

struct Document {
    text: Arc<Rope>,
    undo_tree: Vec<Revision>,
}

struct Editor {
    documents: BTreeMap<u32, Rc<RefCell<Document>>>,
    focused: Rc<RefCell<Document>>,
    completions: HashMap<String, Box<str>>,
}

fn build(text: &str) -> Arc<Rope> {
    if text.len() <= 700 {
        return Arc::new(Rope::Leaf(text.to_owned()));
    }
    let (left, right) = text.split_at(text.len() / 2);
    Arc::new(Rope::Branch { length: text.len(), halves: [build(left), build(right)] })
}

impl Document {
    fn open(text: &str) -> Rc<RefCell<Self>> {
        Rc::new(RefCell::new(Document { text: build(text), undo_tree: Vec::new() }))
    }

    fn replace_all(&mut self, text: &str) {
        let old = std::mem::replace(&mut self.text, build(text));
        self.undo_tree.push(Revision { parent: self.undo_tree.len().checked_sub(1), text: old, cursor: 0 });
    }
}

fn main() {
    let mut source = "let total = price * quantity;\n".repeat(5000);
    let documents: BTreeMap<_, _> = (0..30).map(|n| (n, Document::open(&source))).collect();
    let completions = (0..30000).map(|n| (format!("symbol_{n}"), "d".repeat(150).into())).collect();
    let editor = Box::new(Editor { focused: documents[&11].clone(), documents, completions });
    let before = allocated();
    for save in 0..250 {
        source.push_str(&format!("let line_{save} = {save};\n"));
        editor.focused.borrow_mut().replace_all(&source);
    }
    hold(r"undo_tree|\bRevision\b", allocated() - before);
    std::hint::black_box(&editor);
}

fn allocated() -> usize {
    #[repr(C)]
    struct Mallinfo([usize; 10]);
    extern "C" {
        fn mallinfo2() -> Mallinfo;
    }
    let info = unsafe { mallinfo2() };
    info.0[4] + info.0[7]
}

fn hold(pattern: &str, bytes: usize) {
    let path = std::env::args().nth(1).unwrap();
    std::fs::write(path, format!("cause\t{pattern}\t{bytes}\t30\n")).unwrap();
    println!("ready");
    std::io::copy(&mut std::io::stdin(), &mut std::io::sink()).unwrap();
}
