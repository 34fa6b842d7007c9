//! An input that is a few calls to the program's own functions from start-up, the last of them to the function at hand.

use pathlens_ir::Name;
use serde::{Deserialize, Serialize};

use crate::{Datum, Given, Naming, Seed};

/// In bytes.
pub const LARGEST_BUFFER: u64 = 1 << 14;

/// Functions are named by key, so it means the same in every version.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Scene(pub Vec<Act>);

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Act {
    pub deed: Deed,
    pub arguments: Vec<Argument>,
    /// At least 1.
    pub times: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Deed {
    Call(Name, Yield),
    /// Points a member of a variable to the one argument, and sets another to its length.
    Attach(Variable, [Name; 2]),
    /// Sets a member behind a handle to the one argument, which is a number, null or a buffer. Only a test does so.
    Set(Variable, Vec<Link>),
}

/// From a pointer to a member of what it points to.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Link {
    /// The struct that it is cast to, as the tested file spells it.
    pub cast: Option<Name>,
    /// With what holds it, as in `a.b` or `a[1].b`.
    pub member: Name,
}

/// A member behind a handle.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Inner {
    pub variable: Variable,
    pub links: Vec<Link>,
}

/// What becomes of a call's result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Yield {
    Dropped,
    /// The scene goes on unless that is null.
    Kept(Variable),
    /// The scene goes on only if it is this number.
    Success(u64),
}

/// It has the type of its first use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Variable(pub u32);

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Argument {
    /// Its bits.
    Number(u64),
    /// One more each time.
    Counter(u64),
    /// That of the shortest of the buffers at these positions.
    Length(Vec<usize>),
    Null,
    Buffer(Buffer),
    /// The pointer that a variable holds, or the address of a struct.
    Handle(Variable),
    /// The address of a variable that starts as zeros, for a constructor.
    Fresh(Variable),
    /// The address of one that starts unset, for a result.
    Blank(Variable),
    Function(Name),
    /// Where the bytes of the buffer before it end.
    End,
    /// What the rest of the seed gives this parameter, as if there were no scene. Only a test's own call has any.
    Invented,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Buffer {
    pub bytes: Vec<u8>,
    /// How many zeros follow them.
    pub padding: u32,
    /// Whether a real caller might give more.
    pub is_guessed: bool,
}

/// What a buffer has to be like.
#[derive(Clone)]
pub struct Storage {
    pub stride: usize,
    /// In bytes, if it has to be of one size.
    pub size: Option<usize>,
    pub is_text: bool,
    /// Whether a test writes it as a string, which gives it a terminator even if it is no text.
    pub is_literal: bool,
    pub is_guessed: bool,
}

impl Storage {
    pub const ATTACHED: Self =
        Self { stride: 1, size: None, is_text: false, is_literal: false, is_guessed: false };

    /// What a buffer is lengthened with.
    pub fn filler(&self) -> u8 {
        if self.stride == 1 { b'a' } else { 0 }
    }

    /// As [`Self::holding`], for bytes that may have a terminator of their own.
    pub fn filled_with(&self, mut bytes: Vec<u8>) -> Buffer {
        bytes.truncate(bytes.iter().position(|it| self.is_text && *it == 0).unwrap_or(bytes.len()));
        self.holding(bytes)
    }

    pub fn holding(&self, mut bytes: Vec<u8>) -> Buffer {
        bytes.truncate(self.size.unwrap_or(LARGEST_BUFFER as usize));
        bytes.resize(bytes.len().next_multiple_of(self.stride), 0);
        let padding = self
            .size
            .map_or((self.is_text || self.is_literal).into(), |size| size.saturating_sub(bytes.len()));
        Buffer { bytes, padding: padding as u32, is_guessed: self.is_guessed }
    }
}

impl Buffer {
    pub fn size(&self) -> usize {
        self.bytes.len() + self.padding as usize
    }
}

impl Act {
    /// Whether the next argument points into this one, which therefore needs a name.
    pub fn is_start(&self, position: usize) -> bool {
        self.arguments.get(position + 1) == Some(&Argument::End)
    }

    pub fn function(&self) -> Option<&Name> {
        if let Deed::Call(function, _) = &self.deed { Some(function) } else { None }
    }
}

impl Scene {
    pub fn seed(&self) -> Seed {
        Seed(vec![self.given()])
    }

    pub(crate) fn given(&self) -> Given {
        Given { input: None, name: "#scene".into(), value: Datum::Scene(self.clone()) }
    }

    /// The same in another version.
    pub fn renamed(&self, naming: &dyn Naming) -> Self {
        let mut scene = self.clone();
        for act in &mut scene.0 {
            let passed = act
                .arguments
                .iter_mut()
                .filter_map(|it| if let Argument::Function(key) = it { Some(key) } else { None });
            let called = if let Deed::Call(key, _) = &mut act.deed { Some(key) } else { None };
            passed.chain(called).for_each(|key| *key = naming.symbol(key));
        }
        scene
    }

    /// Whether it sets a member by hand.
    pub fn meddles(&self) -> bool {
        self.0.iter().any(|act| matches!(act.deed, Deed::Set(..)))
    }

    /// Whether the last call's argument at a position is left to the rest of the seed.
    pub fn invents(&self, position: usize) -> bool {
        self.0.last().and_then(|act| act.arguments.get(position)) == Some(&Argument::Invented)
    }

    pub fn has_inventions(&self) -> bool {
        self.0.last().is_some_and(|act| act.arguments.contains(&Argument::Invented))
    }

    /// The highest number that one of its variables has.
    pub fn last_variable(&self) -> u32 {
        let number = |it: &Argument| {
            if let Argument::Handle(own) | Argument::Fresh(own) | Argument::Blank(own) = it {
                own.0
            } else {
                0
            }
        };
        let kept =
            self.0.iter().map(|act| if let Deed::Call(_, Yield::Kept(own)) = act.deed { own.0 } else { 0 });
        self.0.iter().flat_map(|act| &act.arguments).map(number).chain(kept).max().unwrap_or(0)
    }

    /// Lower is easier to read.
    pub fn weight(&self) -> u64 {
        let weight = |argument: &Argument| match argument {
            Argument::Number(number) => (64 - number.leading_zeros()).into(),
            Argument::Counter(_) => 8,
            Argument::Buffer(buffer) => buffer.bytes.len() as u64,
            _ => 0,
        };
        self.0
            .iter()
            .map(|act| 32 + u64::from(act.times) + act.arguments.iter().map(weight).sum::<u64>())
            .sum()
    }
}

impl Seed {
    /// If it has one, its other values are only answers from outside and invented arguments.
    pub fn scene(&self) -> Option<&Scene> {
        if let Datum::Scene(scene) = &self.0.last()?.value { Some(scene) } else { None }
    }
}
