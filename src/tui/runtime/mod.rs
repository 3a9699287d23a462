//! The loop that takes in messages, performs effects and draws, and all of the dashboard's I/O.

mod background;
mod commands;
mod folders;
mod lane;
mod paint;
mod rows;
mod terminal;
mod watch;

use std::io::Write;
use std::time::Duration;

use crossterm::event::Event;
use signal_hook::consts::{SIGCONT, SIGINT, SIGTERM};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::mpsc::{Receiver, channel};
use tokio::time::{Instant, sleep_until};

use super::state::{App, Effect, Load, Message, key_name, update};
use super::view;
use crate::error::{Context, Result};
use crate::runs::Store;
use background::Background;
use terminal::Terminal;

/// Frames that no key asked for are spaced to stay under this, for the sake of slow links.
const BYTES_A_SECOND: f64 = 14_000.0;

pub fn run(mut app: App, store: Store) -> Result<()> {
    let failed = || "the terminal cannot be used".to_owned();
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_all().build().or_failure(failed)?;
    // Bounded, so that a stalled link holds the watchers up instead of filling memory.
    let (sender, messages) = channel(32);
    let mut background = Background::new(store, sender.clone());
    let signal = runtime.block_on(async {
        let signals = [SIGTERM, SIGINT, SIGCONT].map(|number| signal(SignalKind::from_raw(number)));
        let [terminate, interrupt, resume] = signals;
        let signals = [terminate?, interrupt?, resume?];
        let mut terminal = Terminal::enter()?;
        terminal::listen(sender);
        serve(&mut app, &mut terminal, &mut background, messages, signals).await
    });
    if let Some(signal) = signal.or_failure(failed)? {
        signal_hook::low_level::emulate_default_handler(signal).or_failure(failed)?;
    }
    background.finish();
    if let Some(run) = app.run.ready() {
        std::io::stdout().write_all(run.parting_words().as_bytes()).ok();
    }
    Ok(())
}

/// Returns the signal that ended it, if one did.
async fn serve(
    app: &mut App,
    terminal: &mut Terminal,
    background: &mut Background,
    mut messages: Receiver<Message>,
    [mut terminate, mut interrupt, mut resume]: [tokio::signal::unix::Signal; 3],
) -> std::io::Result<Option<i32>> {
    let mut next = Some(Message::Wake);
    let (mut is_stale, mut not_before) = (false, Instant::now());
    loop {
        // A key that had the frame to itself and asked for nothing, so the frame must answer it.
        let mut lone_key = None;
        // Everything that is waiting comes before the next frame.
        while let Some(message) = next.take().or_else(|| messages.try_recv().ok()) {
            lone_key = match &message {
                Message::Input(Event::Key(key)) if !is_stale => Some(key_name(key)),
                _ => None,
            };
            is_stale = true;
            let can_wait = match &message {
                Message::Followed(_, view) => view.as_ref().is_ok_and(|run| run.status.is_live()),
                Message::Live(_) => true,
                Message::Listed(_) => !matches!(app.runs, Load::Pending),
                _ => false,
            };
            if !can_wait {
                not_before = Instant::now();
            }
            for effect in update(app, message) {
                lone_key = None;
                match effect {
                    Effect::Quit => return Ok(None),
                    Effect::Suspend => terminal.suspend()?,
                    Effect::Repaint => terminal.forget_frame(),
                    Effect::Mouse(is_on) => terminal.set_mouse(is_on)?,
                    Effect::Copy(text) => terminal.copy(&text)?,
                    Effect::Work(work) => background.perform(work),
                }
            }
        }
        if is_stale && Instant::now() >= not_before {
            let screen = view::draw(app, terminal.area());
            let (buffer, caret, targets) = (screen.buffer, screen.caret, screen.targets);
            app.targets = targets;
            if let Some(key) = lone_key.filter(|_| app.toast.is_none())
                && terminal.shows(&buffer, caret)
            {
                next = Some(Message::Unheeded(key));
                continue;
            }
            let pause = terminal.show(buffer, caret)? as f64 / BYTES_A_SECOND;
            // A run's first estimate is not kept waiting.
            let has_begun = app.run.ready().is_some_and(|run| run.state.estimate().is_some());
            let pause = if has_begun { pause.min(1.0) } else { 0.0 };
            (is_stale, not_before) = (false, Instant::now() + Duration::from_secs_f64(pause));
        }
        tokio::select! {
            message = messages.recv() => next = message,
            () = sleep_until(not_before), if is_stale => {}
            _ = terminate.recv() => return Ok(Some(SIGTERM)),
            _ = interrupt.recv() => return Ok(Some(SIGINT)),
            _ = resume.recv() => {
                terminal.take_over()?;
                next = Some(Message::Wake);
            }
        }
    }
}
