// A booking service moves a trip to another departure without moving its entry in by_departure. Closing the trip then
// removes the wrong key, and that index keeps each rebooked Trip for good. The table of fares is the decoy.
// build: rustc --edition 2021 -g -C opt-level=2 -A dead_code --crate-name app "$SRC" -o "$OUT"
use std::collections::{BTreeMap, HashMap};
use std::hint::black_box;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::Arc;

include!(concat!(env!("KIT"), "/causes/cause.rs.in"));

enum Extra {
    Bag(u8),
    Meal(String),
    Seat { row: u16, note: Option<String> },
}

struct Trip {
    departure: AtomicU64,
    extras: Vec<Extra>,
    itinerary: String,
}

struct Fare {
    prices: Vec<(u8, f64)>,
    rules: String,
}

#[derive(Default)]
struct Bookings {
    seed: u64,
    open: HashMap<u64, Arc<Trip>>,
    by_departure: BTreeMap<(u64, u64), Arc<Trip>>,
    fares: HashMap<u64, Box<Fare>>,
}

impl Bookings {
    fn below(&mut self, limit: u64) -> u64 {
        self.seed = self.seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.seed >> 33) % limit
    }

    fn book(&mut self, id: u64) {
        let departure = id + self.below(5000);
        let (mut extras, mut itinerary) = (Vec::new(), String::new());
        for leg in 0..2 + self.below(14) {
            extras.push(match self.below(3) {
                0 => Extra::Bag(23),
                1 => Extra::Meal("vegetarian, no nuts".into()),
                _ => Extra::Seat { row: leg as u16, note: None },
            });
            itinerary += &"change at the central station; ".repeat(1 + self.below(7) as usize);
        }
        let trip = Arc::new(Trip { departure: departure.into(), extras, itinerary });
        self.by_departure.insert((departure, id), trip.clone());
        self.open.insert(id, trip);

        let mut prices = Vec::new();
        for class in 0..2 + self.below(24) {
            prices.push((class as u8, 19.5 * class as f64));
        }
        let rules = "refundable with a fee. ".repeat(1 + self.below(16) as usize);
        let route = self.below(13000);
        self.fares.insert(route, Box::new(Fare { prices, rules }));
    }

    fn rebook(&mut self, id: u64) {
        if let Some(trip) = self.open.get(&id) {
            trip.departure.fetch_add(1440, Relaxed);
        }
    }

    fn close(&mut self, id: u64) {
        if let Some(trip) = self.open.remove(&id) {
            self.by_departure.remove(&(trip.departure.load(Relaxed), id));
        }
    }

    fn serve(&mut self, ids: std::ops::Range<u64>, disrupted: bool) {
        for id in ids {
            self.book(id);
            if disrupted && self.below(18) == 0 {
                self.rebook(id - 100);
            }
            self.close(id.wrapping_sub(400));
        }
    }
}

fn main() {
    let mut bookings = Box::<Bookings>::default();
    bookings.serve(0..100_000, false);
    let before = heap_used();
    bookings.serve(100_000..560_000, true);
    report(r"\bby_departure\b", heap_used() - before);
    black_box(&bookings);
}
