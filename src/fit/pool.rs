//! Spreads tasks over the cores, one task to a core.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use crate::error::{Context, Error, Result};

/// Does a slice of work, and returns whether the task is finished.
pub type Task<'a> = Box<dyn FnMut() -> Result<bool> + Send + 'a>;

/// A panic in one thread is passed on by the scope, so the others need not add their own.
pub(super) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The tasks `in_turns` share the cores slice by slice. Those `in_order` take any core left over.
pub fn run(threads: usize, in_turns: Vec<Task>, in_order: Vec<Task>) -> Result<()> {
    let threads = threads.min(in_turns.len() + in_order.len());
    let queues = Mutex::new([VecDeque::from(in_turns), VecDeque::from(in_order)]);
    let failure = OnceLock::new();
    let work = || {
        let next = || locked(&queues).iter_mut().find_map(VecDeque::pop_front);
        while let Some(mut task) = next() {
            match task() {
                Ok(true) => {}
                Ok(false) => locked(&queues)[0].push_back(task),
                Err(error) => {
                    // On a stop, each task in training gets one more turn, to save its progress.
                    let kept = usize::from(error == Error::Stopped);
                    locked(&queues)[kept..].iter_mut().for_each(VecDeque::clear);
                    failure.get_or_init(|| error);
                }
            }
            if failure.get().is_some_and(|error| *error != Error::Stopped) {
                break;
            }
        }
    };
    if threads == 1 && rayon::current_thread_index().is_some() && rayon::current_num_threads() == 1
    {
        work();
    } else {
        // Each worker is a rayon pool of one, which keeps the trees' own parallel loops on its core.
        let lone = (0..threads).map(|_| rayon::ThreadPoolBuilder::new().num_threads(1).build());
        let workers: Result<Vec<_>, _> = lone.collect();
        let workers = workers.or_failure(|| "cannot start a thread".into())?;
        std::thread::scope(|scope| {
            workers.iter().for_each(|worker| drop(scope.spawn(|| worker.install(work))))
        });
    }
    failure.into_inner().map_or(Ok(()), Err)
}

/// Calls `job` on each item, and returns the results in the items' order.
pub fn run_each<I: Sync, T: Send>(
    threads: usize,
    items: &[I],
    job: impl Fn(&I) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let mut results: Vec<Option<T>> = items.iter().map(|_| None).collect();
    let job = &job;
    let tasks = items.iter().zip(&mut results).map(|(item, result)| -> Task {
        Box::new(move || {
            *result = Some(job(item)?);
            Ok(true)
        })
    });
    run(threads, Vec::new(), tasks.collect())?;
    Ok(results.into_iter().flatten().collect())
}
