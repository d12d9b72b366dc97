//! Many short lists in one allocation.

/// A list for each number below a bound.
pub struct Grouped<T> {
    starts: Vec<u32>,
    values: Vec<T>,
}

impl<T: Copy + Default> Grouped<T> {
    /// Values keep their order within a key.
    pub fn new(keys: usize, keyed: impl Iterator<Item = (usize, T)> + Clone) -> Self {
        let mut starts = vec![0; keys + 2];
        keyed.clone().for_each(|(key, _)| starts[key + 2] += 1);
        for at in 1..starts.len() {
            starts[at] += starts[at - 1];
        }
        let mut values = vec![T::default(); starts[keys + 1] as usize];
        for (key, value) in keyed {
            values[starts[key + 1] as usize] = value;
            starts[key + 1] += 1;
        }
        Self { starts, values }
    }

    #[inline]
    pub fn of(&self, key: usize) -> &[T] {
        &self.values[self.starts[key] as usize..self.starts[key + 1] as usize]
    }
}
