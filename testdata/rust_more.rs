// The parts of Rust's library that rust_std.rs leaves out.
// build: rustc --edition 2021 -g -O --crate-name app "$SRC" -o "$OUT"
use std::collections::VecDeque;
use std::fmt::{Debug, Write};
use std::rc::Rc;

#[derive(Debug)]
struct Job { id: u64, cost: [u64; 4] }
#[derive(Debug)]
struct Point { x: f64, y: f64 }
#[derive(Debug)]
struct Shared { count: [u64; 6] }
#[derive(Debug)]
struct State { queue: VecDeque<Box<Job>>, paths: Vec<Box<[Point]>>, counted: Vec<Rc<Shared>>, any: Vec<Rc<dyn Debug>> }

#[derive(Debug)]
enum Mode { Plain(String), Numbered(u64) }
#[derive(Debug)]
#[repr(align(32))]
struct Wide { modes: [Mode; 4] }

static mut WIDE: Vec<(Box<Wide>, Vec<u8>)> = Vec::new();

// With blocks of other sizes between them, malloc leaves some of these longer than it would without the alignment.
fn make_wide(truth: &mut String, id: u64) {
    let modes = [Mode::Plain(id.to_string()), Mode::Numbered(id), Mode::Numbered(1), Mode::Numbered(2)];
    let wide = Box::new(Wide { modes });
    claim(truth, &*wide as *const Wide as usize, "app::Wide");
    unsafe { (*std::ptr::addr_of_mut!(WIDE)).push((wide, vec![1; 200 + id as usize % 5 * 16])) };
}

fn claim(truth: &mut String, address: usize, name: &str) {
    writeln!(truth, "object\t{address:#x}\t16\t{name}").unwrap();
}

static mut STATE: Option<State> = None;

fn main() {
    let mut truth = String::new();
    let mut state = State { queue: VecDeque::with_capacity(255), paths: vec![], counted: vec![], any: vec![] };
    for id in 0..200 {
        let job = Box::new(Job { id, cost: [id; 4] });
        claim(&mut truth, &*job as *const Job as usize, "app::Job");
        if id % 2 == 0 { state.queue.push_back(job) } else { state.queue.push_front(job) }

        let path: Box<[Point]> = (0..3 + id % 5).map(|n| Point { x: n as f64, y: 0.5 }).collect();
        claim(&mut truth, path.as_ptr() as usize, r"app::Point\[\]");
        state.paths.push(path);

        let (shared, other) = (Rc::new(Shared { count: [id; 6] }), Rc::new(Point { x: 1.5, y: 2.5 }));
        claim(&mut truth, Rc::as_ptr(&shared) as usize - 16, ".*<app::Shared>");
        claim(&mut truth, Rc::as_ptr(&other) as usize - 16, ".*<app::Point>");
        make_wide(&mut truth, id);
        state.counted.push(shared);
        state.any.push(other);
    }
    std::fs::write(std::env::args().nth(1).unwrap(), truth).unwrap();
    unsafe { STATE = Some(state) };
    println!("ready");
    let _ = std::io::stdin().read_line(&mut String::new());
    println!("{:?}", unsafe { &*std::ptr::addr_of!(STATE) });
    println!("{:?}", unsafe { &*std::ptr::addr_of!(WIDE) });
}
