// A service registry keeps a tombstone for each instance that left, so that gossip cannot revive it. The reaper stops
// at the first one in key order that is too young, so Registry.tombstones only grows. The live instances are the decoy.
// build: rustc --edition 2021 -g -C opt-level=2 --crate-name app "$SRC" -o "$OUT"
use std::collections::{BTreeMap, HashMap, VecDeque};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{mpsc, Arc, Mutex, Weak};
use std::{thread, time::Duration};

const GRACE: u64 = 2_000;

struct Instance {
    id: String,
    service: u64,
    labels: Vec<(String, String)>,
}

struct Tombstone {
    left_at: u64,
    seen_by: Vec<u64>,
    last_state: Arc<Instance>,
}

#[derive(Default)]
struct Registry {
    live: HashMap<String, Arc<Instance>>,
    leases: VecDeque<String>,
    by_service: HashMap<u64, Vec<Weak<Instance>>>,
    tombstones: BTreeMap<String, Tombstone>,
}

impl Registry {
    fn join(&mut self, now: u64, instance: Arc<Instance>) {
        if self.tombstones.contains_key(&instance.id) {
            return;
        }
        self.by_service.entry(instance.service).or_default().push(Arc::downgrade(&instance));
        self.leases.push_back(instance.id.clone());
        self.live.insert(instance.id.clone(), instance);
        if self.leases.len() > 7_000 {
            let (id, last_state) = self.live.remove_entry(&self.leases.pop_front().unwrap()).unwrap();
            let peers = self.by_service.get_mut(&last_state.service).unwrap();
            peers.retain(|peer| peer.as_ptr() != Arc::as_ptr(&last_state));
            self.tombstones.insert(id, Tombstone { left_at: now, seen_by: vec![now; 5], last_state });
        }
        while self.tombstones.first_key_value().is_some_and(|(_, stone)| stone.left_at + GRACE < now) {
            let (_, stone) = self.tombstones.pop_first().unwrap();
            std::hint::black_box((stone.seen_by, stone.last_state));
        }
    }
}

static CLOCK: AtomicU64 = AtomicU64::new(0);
static RUSH: AtomicU64 = AtomicU64::new(UPGRADE);
// Until this tick the agents number their instances in order; after it they use random identifiers.
const UPGRADE: u64 = 100_000;

fn listen(registry: Arc<Mutex<Registry>>, gossip: mpsc::Sender<Arc<Instance>>) {
    loop {
        let now = CLOCK.fetch_add(1, Relaxed);
        let serial = if now < UPGRADE { now } else { now.wrapping_mul(0x9e37_79b9_7f4a_7c15) };
        let labels = (0..3 + now % 5).map(|i| (format!("label-{i}"), "v".repeat(20 + (now * i % 60) as usize)));
        let instance = Arc::new(Instance { id: format!("pod-{serial:016x}"), service: now % 400, labels: labels.collect() });
        registry.lock().unwrap().join(now, instance.clone());
        if now % 16 == 0 {
            gossip.send(instance).unwrap();
        }
        if now >= RUSH.load(Relaxed) {
            thread::sleep(Duration::from_millis(150));
        }
    }
}

fn allocated_after_rush() -> usize {
    #[repr(C)]
    struct Mallinfo2([usize; 10]);
    extern "C" {
        fn mallinfo2() -> Mallinfo2;
    }
    while CLOCK.load(Relaxed) < RUSH.load(Relaxed) {
        thread::sleep(Duration::from_millis(10));
    }
    let Mallinfo2(fields) = unsafe { mallinfo2() };
    fields[4] + fields[7] // hblkhd and uordblks
}

fn main() {
    let path = std::env::args().nth(1).expect("the path of the truth file");
    let registry = Arc::new(Mutex::new(Registry::default()));
    let (gossip, announcements) = mpsc::channel::<Arc<Instance>>();
    thread::spawn(move || announcements.iter().for_each(|news| drop(std::hint::black_box(format!("{:?}", news.labels)))));
    for _ in 0..3 {
        let (registry, gossip) = (registry.clone(), gossip.clone());
        thread::spawn(move || listen(registry, gossip));
    }
    let before = allocated_after_rush();
    RUSH.fetch_add(62_000, Relaxed);
    let bytes = allocated_after_rush() - before;
    std::fs::write(path, format!("cause\t[Tt]ombstone|last_state\t{bytes}\t30\n")).unwrap();
    println!("ready");
    std::io::stdin().lines().for_each(drop);
}
