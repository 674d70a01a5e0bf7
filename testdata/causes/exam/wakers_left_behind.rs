// A future registers its waker with the config watch on every poll and nothing deregisters it. A finished task is
// thus kept by Watch::sleepers, together with the output that nobody took from it.
// build: rustc --edition 2021 -g -C opt-level=1 -A dead_code --crate-name app "$SRC" -o "$OUT"
use std::any::Any;
use std::collections::{HashMap, VecDeque};
use std::future::{poll_fn, Future};
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Wake, Waker};

type Output = Box<dyn Any + Send>;

enum Stage {
    Running(Pin<Box<dyn Future<Output = Output> + Send>>),
    Finished(Output),
}

struct TaskCell {
    stage: Mutex<Stage>,
    executor: Arc<Executor>,
}

#[derive(Default)]
struct Executor {
    runnable: Mutex<VecDeque<Arc<TaskCell>>>,
}

impl Wake for TaskCell {
    fn wake(self: Arc<Self>) {
        self.executor.runnable.lock().unwrap().push_back(self.clone());
    }
}

impl Executor {
    fn spawn(self: &Arc<Self>, future: impl Future<Output = Output> + Send + 'static) {
        Arc::new(TaskCell { stage: Mutex::new(Stage::Running(Box::pin(future))), executor: self.clone() }).wake();
    }

    fn run(&self) {
        loop {
            let Some(task) = self.runnable.lock().unwrap().pop_front() else { return };
            let waker = Waker::from(task.clone());
            let mut stage = task.stage.lock().unwrap();
            if let Stage::Running(future) = &mut *stage {
                if let Poll::Ready(output) = future.as_mut().poll(&mut Context::from_waker(&waker)) {
                    *stage = Stage::Finished(output);
                }
            }
        }
    }
}

#[derive(Default)]
struct Watch {
    version: u64,
    sleepers: Mutex<Vec<Waker>>,
}

struct CrawlReport {
    status: u16,
    links: Vec<String>,
}

struct Crawler {
    config: Watch,
    robots: HashMap<String, Vec<u8>>,
}

async fn crawl(crawler: Arc<Crawler>, page: usize) -> Output {
    let mut arrived = false;
    poll_fn(|context| {
        crawler.config.sleepers.lock().unwrap().push(context.waker().clone());
        if std::mem::replace(&mut arrived, true) {
            return Poll::Ready(());
        }
        context.waker().wake_by_ref();
        Poll::Pending
    })
    .await;
    let links = (0..10 + page % 30).map(|n| format!("/archive/{page}/articles/about-something-{n}")).collect();
    Box::new(CrawlReport { status: 200, links })
}

fn main() {
    let robots = (0..7000).map(|n| (format!("site{n}"), vec![b'#'; 1500])).collect();
    let crawler = Arc::new(Crawler { config: Watch::default(), robots });
    let executor = Arc::new(Executor::default());
    let before = allocated();
    for page in 0..18000 {
        executor.spawn(crawl(crawler.clone(), page));
        executor.run();
    }
    hold(r"\bsleepers\b|CrawlReport|TaskCell", allocated() - before);
    std::hint::black_box((&crawler, &executor));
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
