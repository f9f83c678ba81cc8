//! Answers the benchmark's requests for matrix products with Burn's wgpu backend.
//! The protocol is described in ../../../remote.go.

use std::{error::Error, fs, io, time::Instant};

use burn::tensor::{Device, DeviceKind, Tensor, TensorData};
use serde_json::{Value, json};

type Fallible<T> = Result<T, Box<dyn Error>>;

fn number(value: &Value) -> usize {
    value.as_u64().unwrap_or_default() as usize
}

fn load(operand: &Value, device: &Device) -> Fallible<Tensor<2>> {
    let bytes = fs::read(operand["path"].as_str().ok_or("an operand has no path")?)?;
    let values: Vec<f32> = bytes.as_chunks().0.iter().map(|b| f32::from_le_bytes(*b)).collect();
    let shape = [number(&operand["shape"][0]), number(&operand["shape"][1])];
    let stored = Tensor::<2>::from_data(TensorData::new(values, shape), device);
    Ok(if operand["transposed"] == true { stored.transpose() } else { stored })
}

struct Peer {
    device: Device,
    factors: Option<(Tensor<2>, Tensor<2>)>,
}

impl Peer {
    fn multiply(&self) -> Fallible<Tensor<2>> {
        let (a, b) = self.factors.clone().ok_or("nothing is prepared")?;
        Ok(a.matmul(b))
    }

    fn answer(&mut self, request: &Value) -> Fallible<Value> {
        Ok(match request["do"].as_str() {
            Some("hello") => {
                let device = self.device.identity().ok_or("Burn found no adapter")?.name;
                json!({"library": "Burn 0.22.1", "device": device})
            }
            Some("prepare") if request["work"]["op"] == "gemm" && request["work"]["dtype"] == "f32" => {
                let operands = &request["operands"];
                self.factors = Some((load(&operands[0], &self.device)?, load(&operands[1], &self.device)?));
                json!({})
            }
            Some("prepare") => json!({"unavailable": true}),
            // The first product of a size also runs Burn's autotuning.
            Some("sample") => {
                let values: Vec<f32> = self.multiply()?.into_data().iter().collect();
                let at = request["at"].as_array().ok_or("no positions")?;
                json!({"values": at.iter().map(|i| f64::from(values[number(i)])).collect::<Vec<_>>()})
            }
            Some("run") => {
                let start = Instant::now();
                // Results are held until the end, or a lazy backend could skip them.
                let results: Fallible<Vec<_>> = (0..number(&request["runs"])).map(|_| self.multiply()).collect();
                self.device.sync().map_err(|error| error.to_string())?;
                let seconds = start.elapsed().as_secs_f64();
                results?;
                json!({"seconds": seconds})
            }
            _ => {
                self.factors = None;
                json!({})
            }
        })
    }
}

fn main() -> Fallible<()> {
    let mut peer = Peer { device: Device::wgpu(DeviceKind::DefaultDevice), factors: None };
    for line in io::stdin().lines() {
        let request = serde_json::from_str(&line?).map_err(|error| error.to_string())?;
        println!("{}", peer.answer(&request).unwrap_or_else(|error| json!({"error": error.to_string()})));
    }
    Ok(())
}
