// Rust's lazy statics, counted slices and channels. Those need Rust 1.80.
// build: rustc --edition 2021 -g -C opt-level=1 -A dead_code --crate-name app "$SRC" -o "$OUT"
use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::fmt::Write;
use std::rc::Rc;
use std::sync::mpsc::{channel, sync_channel, Receiver, Sender, SyncSender};
use std::sync::{Arc, LazyLock, Mutex, OnceLock};

// Plain numbers of one size, so that only a declaration can tell which of them a block is.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Item([u64; 5]);
struct Twin([u64; 5]);

type Ends<S> = Mutex<Option<(S, Receiver<Box<Item>>)>>;

static LAZY: LazyLock<Mutex<HashMap<u64, Box<Item>>>> = LazyLock::new(Default::default);
static SLICE: OnceLock<Arc<[Box<Item>]>> = OnceLock::new();
static SET: Mutex<BTreeSet<Box<Item>>> = Mutex::new(BTreeSet::new());
static UNBOUNDED: Ends<Sender<Box<Item>>> = Mutex::new(None);
static BOUNDED: Ends<SyncSender<Box<Item>>> = Mutex::new(None);
static KEEPERS: Mutex<Vec<Box<Item>>> = Mutex::new(Vec::new());
static TWIN: Mutex<Option<Box<Twin>>> = Mutex::new(None);
thread_local! {
    static NAMES: RefCell<Vec<Rc<str>>> = RefCell::new(Vec::new());
}

const N: u64 = 200;

fn item(truth: &mut String, number: u64) -> Box<Item> {
    let item = Box::new(Item([number; 5]));
    writeln!(truth, "object\t{:p}\t40\tapp::Item", &*item).unwrap();
    item
}

fn main() {
    let mut truth = String::new();
    *TWIN.lock().unwrap() = Some(Box::new(Twin([0; 5])));
    let (unbounded, bounded) = (channel(), sync_channel(3 * N as usize / 2));
    for i in 0..N {
        LAZY.lock().unwrap().insert(i, item(&mut truth, i));
        SET.lock().unwrap().insert(item(&mut truth, i));
        unbounded.0.send(item(&mut truth, i)).unwrap();
        bounded.0.send(item(&mut truth, i)).unwrap();
        let name: Rc<str> = format!("name {i}").into();
        writeln!(truth, "object\t{:#x}\t16\talloc::rc::Rc(Box|Inner)<str>", name.as_ptr() as usize - 16).unwrap();
        NAMES.with(|names| names.borrow_mut().push(name));
    }
    // A message that has been received leaves its bytes in the slot.
    let mut keepers = Vec::with_capacity(40);
    keepers.extend(unbounded.1.iter().take(20).chain(bounded.1.iter().take(20)));
    *KEEPERS.lock().unwrap() = keepers;
    writeln!(truth, "retained\tapp::KEEPERS\t{}\t2", 40 * 40 + 40 * 8).unwrap();
    *UNBOUNDED.lock().unwrap() = Some(unbounded);
    *BOUNDED.lock().unwrap() = Some(bounded);
    SLICE.get_or_init(|| (0..N).map(|i| item(&mut truth, i)).collect());
    std::fs::write(std::env::args().nth(1).unwrap(), truth).unwrap();
    println!("ready");
    std::io::copy(&mut std::io::stdin(), &mut std::io::sink()).unwrap();
}
