"""`observers`. They are known by the names of their classes, so that hone does not need Kernel Tuner."""

from collections.abc import Iterable
from typing import Any

from hone.errors import InputError

NVML_COLUMNS = {
    "nvml_energy": "energy_j",
    "nvml_power": "power_w",
    "core_freq": "clock_mhz",
    "mem_freq": "memory_clock_mhz",
    "temperature": "temperature_c",
}


class Observers:
    def __init__(self, observers: Iterable[Any], device: int) -> None:
        self.columns = {"time": "time_ms"}
        """For each key of a result that hone measures itself, its column in the store."""
        self.of_outputs: list[Any] = []
        """Those that look at a kernel's outputs, such as the AccuracyObserver."""
        for given in observers:
            observer = given() if callable(given) else given
            kind = type(observer).__name__
            if kind == "NVMLObserver":
                self.columns |= _nvml_columns(observer, device)
            elif kind == "RegisterObserver":
                self.columns["num_regs"] = "registers"
            elif hasattr(observer, "process_output"):
                self.of_outputs.append(observer)
            else:
                raise InputError(
                    f"observers: hone cannot call a {kind} around its launches; "
                    "it takes the NVMLObserver, the RegisterObserver and observers of outputs"
                )


def _nvml_columns(observer: Any, device: int) -> dict[str, str]:
    observables = list(observer.observables)
    refused = {"save_all": observer.save_all, "another device": observer.device not in (None, device)}
    if observer.measure_power:
        observables += observer.continuous_observer.observables
        refused["continuous_duration"] = observer.continuous_observer.continuous_duration != 1
    refused |= {name: name not in NVML_COLUMNS for name in observables}
    if names := [name for name, is_refused in refused.items() if is_refused]:
        raise InputError(f"observers: hone cannot honour {names[0]} in the NVMLObserver")
    return {name: NVML_COLUMNS[name] for name in observables}
