"""Write what NumPy, SciPy and PyTorch give for the calls of stored_test.go.

    pip install numpy scipy torch
    python fft/testdata/generate.py
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy.signal import windows

random = np.random.default_rng(18)
x = random.standard_normal((3, 6, 5))
z = random.standard_normal((3, 6, 5)) + 1j * random.standard_normal((3, 6, 5))
signal = random.standard_normal((2, 50))
spectrogram = random.standard_normal((2, 9, 9)) + 1j * random.standard_normal((2, 9, 9))  # of no signal


def stft(of: torch.Tensor, size: int, hop: int, window: torch.Tensor, **options: Any) -> torch.Tensor:
    return torch.stft(of, size, hop, len(window), window, return_complex=True, **options).mT


def istft(of: torch.Tensor, size: int, hop: int, window: torch.Tensor, **options: Any) -> torch.Tensor:
    return torch.istft(of.mT, size, hop, len(window), window, **options)


def gradient(f: Callable[[torch.Tensor], torch.Tensor], at: Any) -> torch.Tensor:
    """The gradient of the sum of the sines of all the parts of f's result."""
    operand = torch.tensor(at, requires_grad=True)
    result = f(operand)
    (torch.view_as_real(result) if result.is_complex() else result).sin().sum().backward()
    assert operand.grad is not None
    return operand.grad


def hann(n: int) -> torch.Tensor:
    return torch.hann_window(n, dtype=torch.float64)


def hamming(n: int) -> torch.Tensor:
    return torch.hamming_window(n, dtype=torch.float64)


def kaiser(n: int, beta: float) -> torch.Tensor:
    return torch.kaiser_window(n, True, beta, dtype=torch.float64)


results: dict[str, Any] = {
    "x": x, "z": z, "signal": signal, "spectrogram": spectrogram,
    "fft": np.fft.fft(z), "ifft_axis": np.fft.ifft(z, axis=0), "fftn": np.fft.fftn(z),
    "fft_ortho": np.fft.fftn(z, (4, 8), (-2, -1), "ortho"), "ifft_forward": np.fft.ifft(z, norm="forward"),
    "rfft": np.fft.rfft(x), "rfftn": np.fft.rfftn(x, axes=(2, 1)), "rfft_forward": np.fft.rfft(x, 12, norm="forward"),
    "irfft": np.fft.irfft(z), "irfftn": np.fft.irfftn(z, axes=(2, 0)),
    "irfft_odd": np.fft.irfftn(z, (4, 11), (-2, -1), "ortho"),
    "mul": z * z[0, :, :1],
    "fftfreq": np.fft.fftfreq(7, 0.1), "fftfreq_even": np.fft.fftfreq(6), "rfftfreq": np.fft.rfftfreq(7, 0.1),
    "fftshift": np.fft.fftshift(x), "ifftshift": np.fft.ifftshift(z, (0, 2)),
    "hanning": np.hanning(8), "hamming": np.hamming(7), "blackman": np.blackman(9), "bartlett": np.bartlett(6),
    "kaiser": np.kaiser(10, 8.6), "hanning_one": np.hanning(1), "hann_periodic": windows.hann(8, sym=False),
    "frames": torch.tensor(signal).unfold(-1, 8, 5),
    "stft": stft(torch.tensor(signal), 16, 4, hann(16)),
    "stft_zero": stft(torch.tensor(signal), 15, 7, hamming(10), pad_mode="constant", normalized=True),
    "stft_none": stft(torch.tensor(signal), 16, 20, hann(16), center=False),
    "istft": istft(torch.tensor(spectrogram), 16, 4, hann(16)),
    "istft_none": istft(torch.tensor(spectrogram), 17, 6, kaiser(17, 2), center=False, normalized=True, length=70),
    "fft_gradient": gradient(lambda t: torch.fft.fft2(t, norm="ortho"), z),
    "rfft_gradient": gradient(lambda t: torch.fft.rfftn(t, dim=(2, 1)), x),
    "irfft_gradient": gradient(lambda t: torch.fft.irfft(t), z),
    "irfft_odd_gradient": gradient(lambda t: torch.fft.irfft(t, 9), z),
    "prime_gradient": gradient(lambda t: torch.fft.rfft(t, 131, norm="ortho"), signal),
    "stft_gradient": gradient(lambda t: stft(t, 16, 5, hann(16)), signal),
    "istft_gradient": gradient(lambda t: istft(t, 16, 4, hann(16)), spectrogram),
}  # fmt: skip


def as_pairs(value: Any) -> Any:
    array = np.ascontiguousarray(value)
    return np.stack([array.real, array.imag], -1) if np.iscomplexobj(array) else array


np.savez_compressed(Path(__file__).with_name("results.npz"), **{name: as_pairs(value) for name, value in results.items()})
