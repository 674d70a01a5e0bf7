// Filtering and collecting reuses the large source allocation, so each short stored vector has a hundred times its length in capacity.
// build: rustc --edition 2021 -g -C opt-level=2 -A dead_code --crate-name app "$SRC" -o "$OUT"
use std::collections::HashMap;

#[derive(Clone, Copy)]
struct Candidate { target: u32, score: u32, cost: u32, depth: u32 }
struct State { name: String, successors: Vec<u32> }
struct Solver { states: Vec<State>, heuristics: HashMap<u64, Vec<f64>> }

#[inline(never)]
fn expand(seed: u32) -> Vec<Candidate> {
    (0..1000).map(|i| Candidate { target: seed + i, score: i % 50, cost: 1, depth: 2 }).collect()
}

fn main() {
    let mut solver = Solver { states: Vec::new(), heuristics: (0..3000).map(|i| (i, vec![0.5; 500])).collect() };
    let before = heap_used();
    for i in 0..3000 {
        let successors = expand(i).into_iter().filter(|c| c.score == 0).map(|c| c.target).collect();
        solver.states.push(State { name: format!("s{i}"), successors });
    }
    assert!(solver.states[0].successors.capacity() >= 1000);
    report("capacity|unused|spare|not in use", heap_used() - before);
    std::hint::black_box(&solver);
}

include!("cause.rs.in");
