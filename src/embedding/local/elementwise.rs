//! What a transformer does to each number between its matrix products.
//!
//! candle copies the numbers and calls the maths library for each. These loops work in place and
//! have no calls, so an optimised build does several numbers at once. Any other build is faster
//! with candle's. Each function may write over the tensor that it is handed.

use candle_core::{CpuStorage, InplaceOp1, InplaceOp2, Layout, Result, Tensor};

/// The two ways differ in the last bits, so their vectors are not mixed.
pub const ARE_OWN: bool = !cfg!(debug_assertions);
const LANES: usize = 8;
/// candle hands more numbers than this to threads that spin, while each core has a text of its own.
const UNSHARED: usize = 60_000;

struct ByRow(fn(&mut [f32]));

struct Add;

/// `other` is one row, or as many as `rows`.
pub fn add(rows: Tensor, other: &Tensor) -> Result<Tensor> {
    if ARE_OWN {
        return rows.inplace_op2(other, &Add).map(|()| rows);
    }
    let other = other.broadcast_as(rows.shape())?;
    in_parts(&rows, |at, count| rows.narrow(0, at, count)? + other.narrow(0, at, count)?)
}

pub fn gelu(rows: Tensor) -> Result<Tensor> {
    if ARE_OWN {
        rows.inplace_op1(&ByRow(gelu_row)).map(|()| rows)
    } else {
        in_parts(&rows, |at, count| rows.narrow(0, at, count)?.gelu_erf())
    }
}

/// Along the last dimension.
pub fn softmax(rows: Tensor) -> Result<Tensor> {
    if ARE_OWN {
        rows.inplace_op1(&ByRow(softmax_row)).map(|()| rows)
    } else {
        candle_nn::ops::softmax_last_dim(&rows)
    }
}

/// `work` is given the first of a few rows, and how many they are.
fn in_parts(all: &Tensor, work: impl Fn(usize, usize) -> Result<Tensor>) -> Result<Tensor> {
    let (rows, width) = all.dims2()?;
    let step = (UNSHARED / width.max(1)).max(1);
    let parts = (0..rows).step_by(step).map(|at| work(at, step.min(rows - at)));
    Tensor::cat(&parts.collect::<Result<Vec<_>>>()?, 0)
}

impl InplaceOp2 for Add {
    fn name(&self) -> &'static str {
        "add"
    }

    fn cpu_fwd(
        &self,
        sums: &mut CpuStorage,
        own: &Layout,
        terms: &CpuStorage,
        its: &Layout,
    ) -> Result<()> {
        let places = own.contiguous_offsets().zip(its.contiguous_offsets());
        let (CpuStorage::F32(sums), CpuStorage::F32(terms), Some((own, its))) =
            (sums, terms, places)
        else {
            candle_core::bail!("only whole rows of f32 are supported");
        };
        for part in sums[own.0..own.1].chunks_mut((its.1 - its.0).max(1)) {
            part.iter_mut().zip(&terms[its.0..its.1]).for_each(|(sum, term)| *sum += term);
        }
        Ok(())
    }
}

impl InplaceOp1 for ByRow {
    fn name(&self) -> &'static str {
        "by row"
    }

    fn cpu_fwd(&self, storage: &mut CpuStorage, layout: &Layout) -> Result<()> {
        let (CpuStorage::F32(numbers), Some((start, end)), Some(&width @ 1..)) =
            (storage, layout.contiguous_offsets(), layout.dims().last())
        else {
            candle_core::bail!("only whole rows of f32 are supported");
        };
        numbers[start..end].chunks_mut(width).for_each(self.0);
        Ok(())
    }
}

/// With the error function of Abramowitz and Stegun's formula 7.1.26.
fn gelu_row(row: &mut [f32]) {
    for x in row {
        let z = x.abs() * std::f32::consts::FRAC_1_SQRT_2;
        let t = 1.0 / (1.0 + 0.327_591_1 * z);
        let series = 0.254_829_6
            + t * (-0.284_496_74 + t * (1.421_413_7 + t * (-1.453_152 + t * 1.061_405_4)));
        let erf = 1.0 - t * series * exp_of_negative(-z * z);
        *x = 0.5 * (*x + x.abs() * erf);
    }
}

fn softmax_row(row: &mut [f32]) {
    let most = reduce(row, f32::MIN, |a, b| if b > a { b } else { a });
    row.iter_mut().for_each(|x| *x = exp_of_negative(*x - most));
    let share = 1.0 / reduce(row, 0.0, |a, b| a + b);
    row.iter_mut().for_each(|x| *x *= share);
}

#[inline]
fn reduce(row: &[f32], start: f32, join: impl Fn(f32, f32) -> f32) -> f32 {
    let (blocks, rest) = row.as_chunks::<LANES>();
    let lanes = blocks.iter().fold([start; LANES], |so_far, block| {
        std::array::from_fn(|lane| join(so_far[lane], block[lane]))
    });
    lanes.iter().chain(rest).copied().fold(start, join)
}

/// A whole power of two, made from its bits, times the series of what is left.
#[inline]
fn exp_of_negative(x: f32) -> f32 {
    // Adding this rounds to a whole number, which is then in the lowest bits.
    const ROUNDER: f32 = 12_582_912.0;
    // So low that it counts for nothing, and high enough that no product with it is subnormal.
    let x = if x < -40.0 { -40.0 } else { x };
    let rounded = x * std::f32::consts::LOG2_E + ROUNDER;
    let r = x - (rounded - ROUNDER) * std::f32::consts::LN_2;
    let series =
        1.0 + r * (1.0 + r * (0.5 + r * (1.0 / 6.0 + r * (1.0 / 24.0 + r * (1.0 / 120.0)))));
    series * f32::from_bits((rounded.to_bits() << 23).wrapping_add(127 << 23))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn they_give_what_candle_gives() -> Result<()> {
        let numbers = || {
            let all = Tensor::arange(-1100f32, 1100.0, &candle_core::Device::Cpu)?;
            (all.sin()? * (all / 20.0)?)?.reshape((100, 22))
        };
        let theirs = [numbers()?.gelu_erf()?, candle_nn::ops::softmax_last_dim(&numbers()?)?];
        for (own, theirs) in [ByRow(gelu_row), ByRow(softmax_row)].iter().zip(theirs) {
            let ours = numbers()?;
            ours.inplace_op1(own)?;
            assert!((ours - theirs)?.abs()?.max_all()?.to_scalar::<f32>()? < 1e-5);
        }
        for other in [numbers()?, numbers()?.get(7)?] {
            let ours = numbers()?;
            ours.inplace_op2(&other, &Add)?;
            assert_eq!(ours.to_vec2::<f32>()?, add(numbers()?, &other)?.to_vec2::<f32>()?);
        }
        Ok(())
    }
}
