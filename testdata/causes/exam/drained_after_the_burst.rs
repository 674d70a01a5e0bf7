// Each partition's reorder window once swallowed a burst. The entries are long gone, but draining a VecDeque keeps
// its capacity, so the nearly empty out_of_order queues hold their peak size.
// build: rustc --edition 2021 -g -C opt-level=1 -A dead_code --crate-name app "$SRC" -o "$OUT"
use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, OnceLock, RwLock};

#[derive(Clone, Copy)]
struct HeldReading {
    sequence: u64,
    values: [f32; 22],
}

enum Role {
    Standby,
    Leader { epoch: u32, out_of_order: VecDeque<HeldReading> },
}

struct Partition {
    role: Role,
    sparse_index: Vec<(u64, u64)>,
}

trait Service: Send + Sync {
    fn burst(&self, count: u64);
}

struct Ingest {
    partitions: RwLock<BTreeMap<u32, Partition>>,
}

impl Service for Ingest {
    fn burst(&self, count: u64) {
        for partition in self.partitions.write().unwrap().values_mut() {
            if let Role::Leader { out_of_order, .. } = &mut partition.role {
                for sequence in 0..count {
                    out_of_order.push_back(HeldReading { sequence, values: [0.5; 22] });
                }
                out_of_order.drain(..count as usize - 3);
            }
        }
    }
}

static SERVICES: OnceLock<Vec<Arc<dyn Service>>> = OnceLock::new();

fn main() {
    let partition = |n| Partition {
        role: if n % 3 == 0 { Role::Leader { epoch: 1, out_of_order: VecDeque::new() } } else { Role::Standby },
        sparse_index: (0..4500).map(|offset| (offset, offset * 4096)).collect(),
    };
    let partitions = RwLock::new((0..180).map(|n| (n, partition(n))).collect());
    let services = SERVICES.get_or_init(|| vec![Arc::new(Ingest { partitions })]);
    let before = allocated();
    services[0].burst(8000);
    hold("out_of_order|HeldReading", allocated() - before);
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
