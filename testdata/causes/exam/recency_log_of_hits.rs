// A tile server's LRU cache notes each hit by appending the key to the queue `touches`, and discards stale notes only
// while it evicts. The working set fits, so it never evicts and the queue grows with every hit. The tiles, the place
// names and the latency samples are healthy. The expectation is model-labelled.
//
// needs: rustc
// build: rustc --edition 2021 -g -C opt-level=1 -A dead_code --crate-name app "$SRC" -o "$OUT"
use std::collections::{BTreeMap, HashMap, VecDeque};

include!(concat!(env!("KIT"), "/causes/cause.rs.in"));

struct Tile {
    image: Vec<u8>,
    last_used: u64,
}

struct Touch {
    path: String,
    stamp: u64,
}

#[derive(Default)]
struct TileCache {
    tiles: HashMap<String, Tile>,
    touches: VecDeque<Touch>,
    clock: u64,
    capacity: usize,
}

impl TileCache {
    fn fetch(&mut self, path: &str) -> usize {
        self.clock += 1;
        let render = || Tile { image: path.bytes().cycle().take(3000).collect(), last_used: 0 };
        let tile = self.tiles.entry(path.to_owned()).or_insert_with(render);
        tile.last_used = self.clock;
        let length = tile.image.len();
        self.touches.push_back(Touch { path: path.to_owned(), stamp: self.clock });
        while self.tiles.len() > self.capacity {
            let oldest = self.touches.pop_front().unwrap();
            if self.tiles.get(&oldest.path).map(|tile| tile.last_used) == Some(oldest.stamp) {
                self.tiles.remove(&oldest.path);
            }
        }
        length
    }
}

struct Server {
    cache: TileCache,
    places: BTreeMap<String, (f64, f64)>,
    latencies: Vec<u32>,
}

impl Server {
    fn serve(&mut self, request: usize) {
        let tile = request * 7 % 2500;
        let length = self.cache.fetch(&format!("/styles/outdoors/14/{}/{}@2x.png", 8100 + tile % 50, 5400 + tile / 50));
        let slot = request % self.latencies.len();
        self.latencies[slot] = length as u32;
    }
}

fn main() {
    let mut server = Box::new(Server {
        cache: TileCache { capacity: 4096, ..Default::default() },
        places: (0..40000).map(|n| (format!("Village {n}"), (n as f64, 0.5))).collect(),
        latencies: vec![1; 500_000],
    });
    (0..2500).for_each(|request| server.serve(request));
    let before = heap_used();
    (2500..960_000).for_each(|request| server.serve(request));
    report(r"\btouches\b|\bTouch\b", heap_used() - before);
    eprintln!("{} requests, {} places", server.cache.clock, server.places.len());
}
