// A language server parses every keystroke's version of a file into the workspace's bump allocator, syntax_arena,
// which is never reset. Only the newest tree is in use; the arena for the standard library's trees is innocent.
// build: rustc --edition 2021 -g -C opt-level=1 -A dead_code --crate-name app "$SRC" -o "$OUT"
use std::alloc::{alloc, Layout};
use std::cell::Cell;
use std::collections::HashMap;
use std::ptr::NonNull;

/// Sits at the end of its chunk; objects are carved downwards from it.
struct Footer {
    start: NonNull<u8>,
    size: usize,
    earlier: Option<NonNull<Footer>>,
    cursor: Cell<usize>,
}

#[derive(Default)]
struct Bump {
    footer: Cell<Option<NonNull<Footer>>>,
}

impl Bump {
    fn put<T>(&self, value: T) -> &'static T {
        let need = size_of::<T>().next_multiple_of(8);
        unsafe {
            if self.footer.get().map_or(true, |footer| footer.as_ref().cursor.get() < need) {
                let size = self.footer.get().map_or(4096, |footer| (footer.as_ref().size * 2).min(1 << 20));
                let start =
                    NonNull::new(alloc(Layout::from_size_align(size + size_of::<Footer>(), 16).unwrap())).unwrap();
                let footer = start.add(size).cast::<Footer>();
                footer.write(Footer { start, size, earlier: self.footer.get(), cursor: Cell::new(size) });
                self.footer.set(Some(footer));
            }
            let footer = self.footer.get().unwrap().as_ref();
            footer.cursor.set(footer.cursor.get() - need);
            let place = footer.start.add(footer.cursor.get()).cast::<T>();
            place.write(value);
            place.as_ref()
        }
    }
}

enum Expression {
    Number(f64),
    Call { span: (u32, u32), callee: &'static Expression, argument: &'static Expression },
}

#[derive(Default)]
struct Workspace {
    prelude_arena: Bump,
    syntax_arena: Bump,
    trees: HashMap<String, &'static Expression>,
}

fn parse(arena: &Bump, depth: u32) -> &'static Expression {
    if depth == 0 {
        return arena.put(Expression::Number(1.5));
    }
    arena.put(Expression::Call {
        span: (depth, depth + 9),
        callee: parse(arena, depth - 1),
        argument: parse(arena, depth - 1),
    })
}

fn main() {
    let mut workspace = Box::<Workspace>::default();
    for module in 0..180 {
        let tree = parse(&workspace.prelude_arena, 10);
        workspace.trees.insert(format!("std/{module}"), tree);
    }
    let before = allocated();
    for keystroke in 0..760 {
        let tree = parse(&workspace.syntax_arena, 10);
        workspace.trees.insert(format!("open/{}", keystroke % 4), tree);
    }
    hold("syntax_arena", allocated() - before);
    std::hint::black_box(&workspace);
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
