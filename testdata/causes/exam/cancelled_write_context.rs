// A stripped storage node passes each write's Box as the raw user data of its submission. Completion takes the Box back
// and cancellation does not, so cancelled writes leak with their segments. The directory cache is the decoy.
// build: rustc --edition 2021 -C opt-level=2 -C strip=symbols --crate-name app "$SRC" -o "$OUT"
use std::collections::{HashMap, VecDeque};
use std::hint::black_box;

include!(concat!(env!("KIT"), "/causes/cause.rs.in"));

struct Write {
    path: String,
    segments: Vec<Vec<u8>>,
    error: Option<String>,
    durable: bool,
}

struct Submission {
    user_data: *mut Write,
    cancelled: bool,
}

struct Listing {
    names: Vec<String>,
    cursor: Option<String>,
}

#[derive(Default)]
struct Node {
    seed: u64,
    ring: VecDeque<Submission>,
    directories: HashMap<usize, Listing>,
    written: usize,
}

impl Node {
    fn below(&mut self, limit: usize) -> usize {
        self.seed = self.seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.seed >> 33) as usize % limit
    }

    fn submit(&mut self, impatient: bool) {
        let path = format!("/volumes/journal/{}.wal", self.below(1 << 30));
        let mut write = Box::new(Write { path, segments: Vec::new(), error: None, durable: self.below(2) == 0 });
        for _ in 0..1 + self.below(5) {
            let mut segment = Vec::with_capacity(256 << self.below(4));
            segment.extend_from_slice(b"APPEND replicated record payload=");
            let length = 40 + self.below(segment.capacity() - 40);
            segment.resize(length, b'=');
            write.segments.push(segment);
        }
        let cancelled = impatient && self.below(26) == 0;
        self.ring.push_back(Submission { user_data: Box::into_raw(write), cancelled });
    }

    fn reap(&mut self) {
        while let Some(entry) = self.ring.pop_front() {
            if entry.cancelled {
                continue;
            }
            let write = unsafe { Box::from_raw(entry.user_data) };
            if write.error.is_none() && write.durable {
                self.written += write.path.len() + write.segments.iter().map(Vec::len).sum::<usize>();
            }
            let mut listing = Listing { names: Vec::new(), cursor: None };
            for _ in 0..1 + self.below(14) {
                listing.names.push(format!("photo-{}.jpeg", self.below(1 << 24)));
            }
            if listing.names.len() > 12 {
                listing.cursor = listing.names.pop();
            }
            let directory = self.below(13000);
            self.directories.insert(directory, listing);
        }
    }

    fn serve(&mut self, batches: usize, impatient: bool) {
        for _ in 0..batches {
            for _ in 0..100 {
                self.submit(impatient);
            }
            self.reap();
        }
    }
}

fn main() {
    let mut node = Node::default();
    node.serve(1000, false);
    let before = heap_used();
    node.serve(4000, true);
    report(r"APPEND|replicated record|volumes/journal", heap_used() - before);
    black_box(&node);
}
