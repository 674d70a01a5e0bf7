// The consumer of an unbounded channel is stuck on its database while the producers go on sending.
// build: rustc --edition 2021 -g -C opt-level=2 -A dead_code --crate-name app "$SRC" -o "$OUT"
use std::collections::HashMap;
use std::sync::mpsc::{channel, Receiver, Sender};

enum Update { Account { owner: [u8; 32], data: Vec<u8> }, Transaction { slot: u64, logs: Vec<String> } }
struct Source { name: String, updates: Sender<Update> }
struct Indexer { decoders: HashMap<u32, Vec<u64>>, sources: Vec<Source> }

#[inline(never)]
fn write_to_database(updates: Receiver<Update>) {
    for update in updates.iter() {
        std::hint::black_box(&update);
        std::thread::sleep(std::time::Duration::from_secs(3600));
    }
}

fn main() {
    let (sender, receiver) = channel();
    let sources = (0..2).map(|i| Source { name: format!("feed{i}"), updates: sender.clone() }).collect();
    drop(sender);
    let indexer = Indexer { decoders: (0..1500).map(|i| (i, vec![7; 1000])).collect(), sources };
    std::thread::spawn(move || write_to_database(receiver));
    let before = heap_used();
    for slot in 0..40000 {
        indexer.sources[0].updates.send(Update::Account { owner: [1; 32], data: vec![2; 600] }).unwrap();
        indexer.sources[1].updates.send(Update::Transaction { slot, logs: vec!["l".repeat(100); 3] }).unwrap();
    }
    report(r"\bupdates\b|\bUpdate\b|\breceiver\b", heap_used() - before);
    std::hint::black_box(&indexer);
}

include!("cause.rs.in");
