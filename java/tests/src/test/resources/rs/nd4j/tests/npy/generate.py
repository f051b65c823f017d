"""Writes the files that NpyTest reads. Run it in this folder; NumPy 2.4 made the committed ones."""

import numpy as np

matrix = np.arange(6).reshape(2, 3)

types = "b1 i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8".split()
np.savez("little-endian.npz", **{code: matrix.astype("<" + code) for code in types})
np.savez_compressed("big-endian-compressed.npz", **{code: matrix.astype(">" + code) for code in types})
np.savez(
    "shapes.npz",
    fortran=np.asfortranarray(np.arange(24, dtype="<i4").reshape(2, 3, 4)),
    scalar=np.float32(2.5),
    empty=np.zeros((0, 3)),
    größe=np.array([2**63 - 1, -(2**63)]),
)

for version in (1, 2, 3):
    with open(f"version-{version}.npy", "wb") as file:
        np.lib.format.write_array(file, matrix.astype("<f4"), version=(version, 0))

np.save("complex.npy", np.array([1j]))
np.save("structured.npy", np.zeros(1, dtype=[("shape", "<f4")]))
np.save("text.npy", np.array(["one"]))
