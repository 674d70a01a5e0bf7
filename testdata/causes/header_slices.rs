// A remembered header value is a few bytes of a shared read buffer, and each one keeps its whole buffer alive.
// build: rustc --edition 2021 -g -C opt-level=2 -A dead_code --crate-name app "$SRC" -o "$OUT"
use std::collections::{BTreeMap, HashMap};
use std::sync::atomic::{AtomicPtr, AtomicUsize};
use std::sync::{Arc, Mutex};

struct Shared { buffer: Vec<u8>, references: AtomicUsize }
struct Slice { start: *const u8, length: usize, owner: AtomicPtr<()> }
unsafe impl Send for Slice {}
struct Upstream { etag: Slice, hits: u64 }
struct Proxy {
    routes: BTreeMap<String, Vec<String>>,
    validators: Mutex<HashMap<u64, Upstream>>,
}

fn read_response(number: u64) -> Slice {
    let shared = Box::new(Shared { buffer: vec![b'a' + (number % 26) as u8; 8192], references: AtomicUsize::new(1) });
    Slice { start: shared.buffer[90..].as_ptr(), length: 20, owner: AtomicPtr::new(Box::into_raw(shared).cast()) }
}

fn main() {
    let routes = (0..30000).map(|i| (format!("/tenant/{i}"), vec!["b".repeat(120); 2])).collect();
    let proxy = Arc::new(Proxy { routes, validators: Mutex::default() });
    let before = heap_used();
    let worker = proxy.clone();
    std::thread::spawn(move || {
        for i in 0..6000 { worker.validators.lock().unwrap().insert(i, Upstream { etag: read_response(i), hits: 1 }); }
    }).join().unwrap();
    report(r"validators|\betag\b", heap_used() - before);
    std::hint::black_box(&proxy);
}

include!("cause.rs.in");
