//! One process, started through the shell, that answers each line with a line.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, Stdio};
use std::sync::Mutex;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

use super::body::Body;
use super::wire::{self, LONGEST_REPLY, PATIENCE, RawReply, Transport, Turn, lock};
use super::{gather, mapping};
use crate::lab::Failure;
use crate::model::User;
use crate::support::Progress;
use crate::support::net::Allowance;
use crate::support::text::plain_line;

const TICK: Duration = Duration::from_millis(20);

pub struct Process {
    allowance: Allowance,
    line: Mutex<Line>,
}

struct Line {
    command: String,
    timeout: Duration,
    running: Option<Running>,
    /// Requests that timed out. Their replies may still come, and must not be taken for others'.
    owed: usize,
    /// Why nothing more can be trusted.
    broken: Option<Failure>,
}

struct Running {
    child: Child,
    requests: Option<Sender<String>>,
    replies: Receiver<io::Result<String>>,
}

impl Transport for Process {
    fn name(&self) -> String {
        "the target command".into()
    }

    fn keeps_conversations(&self) -> bool {
        true
    }

    fn preview(&self, turn: Turn, _: bool, _: bool) -> Result<Vec<String>, Failure> {
        Ok(vec![wire::question(turn)])
    }

    fn send(&self, turn: Turn, progress: &Progress) -> Result<Body, Failure> {
        self.exchange(wire::question(turn), progress)
    }

    fn read(&self, body: &Body) -> Result<RawReply, Failure> {
        let calls = body.at("/tool_calls/*").into_iter().flatten().map(mapping::tool_use);
        let tool_calls =
            calls.collect::<Option<_>>().ok_or(Failure::Unfit("a tool call has no `name`"))?;
        Ok(RawReply { tool_calls, ..RawReply::parse(&body.raw)? })
    }

    fn load(&self, content: String, _: &User, progress: &Progress) -> Result<(), Failure> {
        let body = self.exchange(content, progress)?;
        gather::check(&body)?;
        RawReply::parse(&body.raw)?.check_loaded()
    }
}

impl Process {
    pub fn new(command: &str, timeout: Duration, allowance: Allowance) -> Self {
        let line = Line { command: command.into(), timeout, running: None, owed: 0, broken: None };
        Self { allowance, line: line.into() }
    }

    fn exchange(&self, line: String, progress: &Progress) -> Result<Body, Failure> {
        self.allowance.take().map_err(|_| Failure::Spent)?;
        lock(&self.line).exchange(line, progress).map(Body::parse)
    }
}

impl Line {
    fn exchange(&mut self, line: String, progress: &Progress) -> Result<String, Failure> {
        if let Some(failure) = &self.broken {
            return Err(failure.clone());
        }
        let running = match &mut self.running {
            Some(running) => running,
            empty => empty.insert(Running::start(&self.command)?),
        };
        let mut give_up =
            |why: &str| Err(self.broken.insert(Failure::Malformed(why.into())).clone());
        const OUT_OF_STEP: &str =
            "the target printed a line that is not a reply; send its logs to stderr";
        if self.owed == 0 && running.replies.try_recv().is_ok() {
            return give_up(OUT_OF_STEP);
        }
        // If the process has gone, its closed output says so below.
        running.requests.iter().for_each(|requests| drop(requests.send(line.clone())));
        self.owed += 1;
        let mut waiting_since = Instant::now();
        while waiting_since.elapsed() < self.timeout {
            match running.replies.recv_timeout(TICK.min(self.timeout)) {
                Ok(Ok(line)) if serde_json::from_str::<serde::de::IgnoredAny>(&line).is_err() => {
                    return give_up(OUT_OF_STEP);
                }
                Ok(Ok(line)) => {
                    self.owed -= 1;
                    if self.owed == 0 {
                        return Ok(line);
                    }
                    waiting_since = Instant::now();
                }
                Ok(Err(error)) => return give_up(&format!("cannot read the target: {error}")),
                Err(RecvTimeoutError::Disconnected) => {
                    return give_up("the target process ended without replying");
                }
                Err(RecvTimeoutError::Timeout) => progress.check()?,
            }
        }
        if self.owed >= PATIENCE {
            return give_up("the target has stopped replying");
        }
        Err(Failure::Late(self.timeout, "; the target must flush after each line"))
    }
}

impl Running {
    fn start(command: &str) -> io::Result<Self> {
        let mut child = wire::shell(command)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()?;
        let pipes = (child.stdin.take(), child.stdout.take(), child.stderr.take());
        let (Some(mut stdin), Some(stdout), Some(stderr)) = pipes else {
            return Err(io::ErrorKind::BrokenPipe.into());
        };
        let (requests, to_write) = mpsc::channel::<String>();
        let (read, replies) = mpsc::sync_channel(PATIENCE);
        // Each pipe has a thread, so that a process that neither reads nor writes blocks nobody.
        thread::spawn(move || {
            to_write.iter().try_for_each(|line| stdin.write_all((line + "\n").as_bytes()))
        });
        thread::spawn(move || lines(stdout).try_for_each(|line| read.send(line)));
        thread::spawn(move || {
            let log =
                |line: String| writeln!(io::stderr(), "target: {}", plain_line(line.trim_end()));
            lines(stderr).flatten().map(log).for_each(drop);
        });
        Ok(Self { child, requests: Some(requests), replies })
    }
}

/// Closing its input asks it to end, and it has a second in which to do so.
impl Drop for Running {
    fn drop(&mut self) {
        self.requests = None;
        let asked = Instant::now();
        while matches!(self.child.try_wait(), Ok(None)) && asked.elapsed().as_secs() < 1 {
            thread::sleep(TICK);
        }
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

/// The lines that are not blank.
fn lines(pipe: impl Read) -> impl Iterator<Item = io::Result<String>> {
    let mut pipe = BufReader::new(pipe);
    let next = move || {
        let mut line = String::new();
        match pipe.by_ref().take(LONGEST_REPLY).read_line(&mut line) {
            Ok(0) => None,
            Ok(length) if length as u64 == LONGEST_REPLY => {
                Some(Err(io::Error::other("a line is too long")))
            }
            read => Some(read.map(|_| line.trim_start_matches('\u{feff}').to_owned())),
        }
    };
    std::iter::from_fn(next).filter(|line| !line.as_ref().is_ok_and(|line| line.trim().is_empty()))
}
