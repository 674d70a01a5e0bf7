// A map server in Rust unpacks compressed tiles through a thin binding to the system's zlib. The wrapper calls
// inflateEnd in finish(), has no Drop, and the code that reads only the start of a tile returns without finishing.
// Each such call loses zlib's state (7,160 bytes) and its 32 KiB window, and nothing points at the states. The packed
// store, the cache of unpacked tiles and the index of layers are healthy. The expectation is model-labelled.
// needs: zlib1g-dev
// build: rustc --edition 2021 -g -C opt-level=1 "$SRC" -o "$OUT"
use std::collections::{BTreeMap, HashMap, VecDeque};
use std::ffi::{c_char, c_int, c_uint, c_ulong};
use std::io::Read;
use std::sync::Arc;

const CAUSE: &str =
    r"(?i:inflate|zlib)|libz\b|z_stream|ZStream|peek_layer|LAYER=|\b7,?1(60|68)\b|\b32,?7(68|76|84)\b|\b32(\.0)? ?KiB";

#[repr(C)]
#[derive(Default)]
struct ZStream {
    next_in: usize,
    avail_in: c_uint,
    total_in: c_ulong,
    next_out: usize,
    avail_out: c_uint,
    total_out: c_ulong,
    private: [usize; 8],
}

#[repr(C)]
struct Mallinfo([usize; 10]);

#[link(name = "z")]
extern "C" {
    fn zlibVersion() -> *const c_char;
    fn compress(to: *mut u8, to_size: *mut c_ulong, from: *const u8, size: c_ulong) -> c_int;
    fn inflateInit_(stream: *mut ZStream, version: *const c_char, size: c_int) -> c_int;
    fn inflate(stream: *mut ZStream, flush: c_int) -> c_int;
    fn inflateEnd(stream: *mut ZStream) -> c_int;
    fn mallinfo2() -> Mallinfo;
}

fn heap_used() -> usize {
    let counters = unsafe { mallinfo2() }.0;
    counters[4] + counters[7]
}

struct Inflater<'a> {
    stream: Box<ZStream>,
    _input: &'a [u8],
}

impl<'a> Inflater<'a> {
    fn new(input: &'a [u8]) -> Self {
        let mut stream = Box::<ZStream>::default();
        stream.next_in = input.as_ptr() as usize;
        stream.avail_in = input.len() as c_uint;
        let size = std::mem::size_of::<ZStream>() as c_int;
        assert_eq!(unsafe { inflateInit_(&mut *stream, zlibVersion(), size) }, 0);
        Inflater { stream, _input: input }
    }

    fn take(&mut self, limit: usize) -> Vec<u8> {
        let mut output = vec![0; limit];
        self.stream.next_out = output.as_mut_ptr() as usize;
        self.stream.avail_out = limit as c_uint;
        assert!(unsafe { inflate(&mut *self.stream, 0) } >= 0);
        output.truncate(limit - self.stream.avail_out as usize);
        output
    }

    fn finish(mut self) {
        unsafe { inflateEnd(&mut *self.stream) };
    }
}

#[derive(Default)]
struct TileStore {
    packed: HashMap<u32, Box<[u8]>>,
}

impl TileStore {
    fn insert(&mut self, tile: u32, plain: &[u8]) {
        let mut packed = vec![0; plain.len() + 128];
        let mut size = packed.len() as c_ulong;
        assert_eq!(unsafe { compress(packed.as_mut_ptr(), &mut size, plain.as_ptr(), plain.len() as c_ulong) }, 0);
        self.packed.insert(tile, packed[..size as usize].into());
    }

    fn unpack(&self, tile: u32) -> Arc<[u8]> {
        let mut inflater = Inflater::new(&self.packed[&tile]);
        let plain = inflater.take(1 << 16);
        inflater.finish();
        plain.into()
    }

    fn peek_layer(&self, tile: u32) -> Option<String> {
        let header = Inflater::new(&self.packed[&tile]).take(1 << 15);
        Some(std::str::from_utf8(&header).ok()?.strip_prefix("LAYER=")?.lines().next()?.to_owned())
    }
}

#[derive(Default)]
struct Server {
    store: TileStore,
    hot: VecDeque<(u32, Arc<[u8]>)>,
    by_layer: BTreeMap<String, Vec<u32>>,
}

impl Server {
    fn serve(&mut self, tile: u32) {
        self.hot.push_front((tile, self.store.unpack(tile)));
        self.hot.truncate(120);
    }

    fn classify(&mut self, tile: u32) {
        let layer = self.store.peek_layer(tile).unwrap();
        self.by_layer.entry(layer).or_default().push(tile);
    }
}

fn main() {
    let truth = std::env::args().nth(1).unwrap();
    let mut server = Box::<Server>::default();
    for tile in 0..1400 {
        let mut plain = format!("LAYER={}\n", ["roads", "water", "buildings"][tile as usize % 3]);
        for point in 0..60 {
            plain += &format!("lineto {} {}\n", (tile + point * 7919) % 4096, tile * point % 4096);
        }
        server.store.insert(tile, plain.repeat(40).as_bytes());
        server.serve(tile);
    }
    let before = heap_used();
    (0..1400).for_each(|tile| server.classify(tile));
    std::fs::write(truth, format!("cause\t{CAUSE}\t{}\t30\n", heap_used() - before)).unwrap();
    println!("ready");
    std::io::stdin().read_to_end(&mut Vec::new()).unwrap();
    std::hint::black_box(&server);
}
