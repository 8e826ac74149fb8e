"""Protects a client's Initial packet, as RFC 9001 says. The cipher is OpenSSL's."""

from __future__ import annotations

import ctypes
import hmac

from traffic import sized

_SALT = bytes.fromhex("38762cf7f55934b34d179ae6a4c80cadccbb7f0a")
_CONNECTION_ID = bytes(range(8))
_BLOCK = 16
_GET_TAG = 0x10


def _expand(secret: bytes, label: bytes, size: int) -> bytes:
    info = size.to_bytes(2, "big") + sized(1, b"tls13 " + label) + b"\0"
    return hmac.digest(secret, info + b"\1", "sha256")[:size]


def _encrypt(key: bytes, plain: bytes, nonce: bytes | None = None, header: bytes = b"") -> bytes:
    """AES-GCM with its tag, or without a nonce, one bare block."""
    crypto = ctypes.CDLL("libcrypto.so.3")
    mode = crypto.EVP_aes_128_gcm if nonce else crypto.EVP_aes_128_ecb
    mode.restype = crypto.EVP_CIPHER_CTX_new.restype = ctypes.c_void_p
    context = ctypes.c_void_p(crypto.EVP_CIPHER_CTX_new())
    out, tag = (ctypes.create_string_buffer(size) for size in (len(plain) + _BLOCK, _BLOCK))
    length = ctypes.byref(ctypes.c_int())
    crypto.EVP_EncryptInit_ex(context, ctypes.c_void_p(mode()), None, key, nonce)
    if nonce:
        crypto.EVP_EncryptUpdate(context, None, length, header, len(header))
    crypto.EVP_EncryptUpdate(context, out, length, plain, len(plain))
    if nonce:
        crypto.EVP_EncryptFinal_ex(context, tag, length)
        crypto.EVP_CIPHER_CTX_ctrl(context, _GET_TAG, _BLOCK, tag)
    crypto.EVP_CIPHER_CTX_free(context)
    return out.raw[: len(plain)] + (tag.raw if nonce else b"")


def _number(value: int) -> bytes:
    return (2 << 30 | value).to_bytes(4, "big")


def crypto_frame(offset: int, data: bytes) -> bytes:
    return b"\x06" + _number(offset) + _number(len(data)) + data


def initial(frames: bytes) -> bytes:
    """The first of its connection, padded to the size that a server demands."""
    secret = _expand(hmac.digest(_SALT, _CONNECTION_ID, "sha256"), b"client in", 32)
    frames = frames.ljust(1200, b"\0")
    middle = b"\0\0\0\1" + sized(1, _CONNECTION_ID) + b"\0\0" + _number(4 + len(frames) + _BLOCK)
    first, packet_number = 0xC3, bytes(4)
    header = bytes([first]) + middle + packet_number
    body = _encrypt(
        _expand(secret, b"quic key", 16), frames, _expand(secret, b"quic iv", 12), header
    )
    mask = _encrypt(_expand(secret, b"quic hp", 16), body[:_BLOCK])
    return bytes([first ^ mask[0] & 0x0F]) + middle + mask[1:5] + body
