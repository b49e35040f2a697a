//! Shares work among the cores.

use std::num::NonZero;
use std::sync::{Mutex, PoisonError};
use std::{panic, thread};

/// Maps `items` in order. A thread is started only for each `share` of them, so a hook starts none.
pub fn map<T: Send, U: Send>(items: Vec<T>, share: usize, work: impl Fn(T) -> U + Sync) -> Vec<U> {
    let wanted = items.len() / share;
    if wanted < 2 {
        return items.into_iter().map(work).collect();
    }
    let threads = wanted.min(thread::available_parallelism().map_or(1, NonZero::get));
    let queue = Mutex::new(items.into_iter().enumerate());
    let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
    let drain = || -> Vec<_> {
        std::iter::from_fn(next).map(|(index, item)| (index, work(item))).collect()
    };
    let mut done = thread::scope(|scope| {
        let others: Vec<_> = (1..threads).map(|_| scope.spawn(drain)).collect();
        let mut done = drain();
        for other in others {
            done.extend(other.join().unwrap_or_else(|cause| panic::resume_unwind(cause)));
        }
        done
    });
    done.sort_by_key(|(index, _)| *index);
    done.into_iter().map(|(_, result)| result).collect()
}
