// What rustc can emit.
pub enum Token { Number(u128), Word(String), End }

pub trait Weigh { fn weigh(&self) -> u64; }

impl Weigh for Token {
    fn weigh(&self) -> u64 {
        match self {
            Token::Number(n) => (*n as u64).saturating_sub(3),
            Token::Word(w) => w.len() as u64,
            Token::End => panic!("nothing to weigh"),
        }
    }
}

pub fn total(tokens: &[Box<dyn Weigh>], at: usize) -> Option<u64> {
    tokens.iter().try_fold(tokens[at].weigh(), |sum, token| sum.checked_add(token.weigh()))
}

pub fn boxed(word: String) -> Box<dyn Weigh> { Box::new(Token::Word(word)) }
