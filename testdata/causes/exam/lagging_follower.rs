// A replicated store compacts its log only up to the slowest follower. One follower was switched off and never
// removed, so Leader.journal keeps every entry. The store's current values are the decoy.
// build: rustc --edition 2021 -g -C opt-level=2 --crate-name app "$SRC" -o "$OUT"
use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex};

enum Command {
    Put { key: String, value: Box<[u8]> },
    Delete(Vec<String>),
}

struct JournalEntry {
    index: u64,
    command: Command,
}

struct Follower {
    online: bool,
    acknowledged: u64,
}

#[derive(Default)]
struct Leader {
    values: BTreeMap<String, Vec<u8>>,
    journal: VecDeque<JournalEntry>,
    followers: Vec<Follower>,
    last_index: u64,
}

impl Leader {
    fn propose(&mut self, command: Command) {
        self.last_index += 1;
        let entry = JournalEntry { index: self.last_index, command };
        match &entry.command {
            Command::Put { key, value } => drop(self.values.insert(key.clone(), value.to_vec())),
            Command::Delete(keys) => keys.iter().for_each(|key| drop(self.values.remove(key))),
        }
        self.journal.push_back(entry);
        for follower in self.followers.iter_mut().filter(|follower| follower.online) {
            follower.acknowledged = self.last_index;
        }
        let everywhere = self.followers.iter().map(|follower| follower.acknowledged).min().unwrap();
        while self.journal.front().is_some_and(|entry| entry.index <= everywhere) {
            self.journal.pop_front();
        }
    }
}

fn write(leader: &Mutex<Leader>, count: usize) {
    for n in 0..count {
        let key = format!("lease/{:05}", n % 15001);
        let command = match n % 20 {
            0 => Command::Delete(vec![key]),
            _ => Command::Put { key, value: vec![n as u8; 200 + n % 500].into() },
        };
        leader.lock().unwrap().propose(command);
    }
}

fn main() {
    let followers = (0..4).map(|_| Follower { online: true, acknowledged: 0 }).collect();
    let leader = Arc::new(Mutex::new(Leader { followers, ..Leader::default() }));
    write(&leader, 30_000);
    leader.lock().unwrap().followers[2].online = false;
    let before = allocated();
    write(&leader, 110_000);
    report(r"\bjournal\b|JournalEntry|\bCommand\b", allocated() - before);
    std::hint::black_box(&leader);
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
