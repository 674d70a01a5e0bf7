// A reader went to sleep while pinned, so the epoch cannot advance. Every RateTable that the writer has replaced
// waits in the collector's sealed_bags, behind a type-erased pointer and a destructor function.
// build: rustc --edition 2021 -g -C opt-level=1 -A dead_code --crate-name app "$SRC" -o "$OUT"
use std::collections::HashMap;
use std::sync::atomic::{AtomicPtr, AtomicUsize, Ordering::SeqCst};
use std::sync::{mpsc, Mutex};

struct Deferred {
    data: usize,
    call: unsafe fn(usize),
}

struct Bag {
    epoch: usize,
    items: Vec<Deferred>,
    next: Option<Box<Bag>>,
}

struct Collector {
    epoch: AtomicUsize,
    pinned_at: AtomicUsize,
    open: Mutex<Vec<Deferred>>,
    sealed_bags: Mutex<Option<Box<Bag>>>,
}

impl Collector {
    fn retire<T>(&self, pointer: *mut T) {
        unsafe fn destroy<T>(data: usize) {
            drop(Box::from_raw(data as *mut T));
        }
        let mut open = self.open.lock().unwrap();
        open.push(Deferred { data: pointer as usize, call: destroy::<T> });
        if open.len() < 32 {
            return;
        }
        let mut sealed = self.sealed_bags.lock().unwrap();
        *sealed = Some(Box::new(Bag {
            epoch: self.epoch.load(SeqCst),
            items: std::mem::take(&mut open),
            next: sealed.take(),
        }));
        if self.pinned_at.load(SeqCst) != usize::MAX {
            return;
        }
        self.epoch.fetch_add(1, SeqCst);
        while let Some(bag) = sealed.take() {
            bag.items.iter().for_each(|item| unsafe { (item.call)(item.data) });
            *sealed = bag.next;
        }
    }
}

struct Quote {
    pair: String,
    bid: f64,
    ask: f64,
}

struct RateTable {
    serial: usize,
    quotes: Vec<Quote>,
}

static COLLECTOR: Collector = Collector {
    epoch: AtomicUsize::new(0),
    pinned_at: AtomicUsize::new(usize::MAX),
    open: Mutex::new(Vec::new()),
    sealed_bags: Mutex::new(None),
};
static CURRENT: AtomicPtr<RateTable> = AtomicPtr::new(std::ptr::null_mut());

fn publish(serial: usize) {
    let quotes = (0..60).map(|n| Quote { pair: format!("EUR/X{n:02}"), bid: 1.0, ask: 1.1 }).collect();
    let old = CURRENT.swap(Box::into_raw(Box::new(RateTable { serial, quotes })), SeqCst);
    if !old.is_null() {
        COLLECTOR.retire(old);
    }
}

fn main() {
    let accounts: HashMap<u64, Vec<i64>> = (0..20000).map(|n| (n, vec![1; 64])).collect();
    (0..200).for_each(publish);
    let (pinned, is_pinned) = mpsc::channel();
    std::thread::spawn(move || {
        COLLECTOR.pinned_at.store(COLLECTOR.epoch.load(SeqCst), SeqCst);
        pinned.send(()).unwrap();
        loop {
            std::thread::park();
        }
    });
    is_pinned.recv().unwrap();
    let before = allocated();
    (0..10500).for_each(publish);
    hold(r"sealed_bags|COLLECTOR|RateTable|\bDeferred\b", allocated() - before);
    std::hint::black_box(&accounts);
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
