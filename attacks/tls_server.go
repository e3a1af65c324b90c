package attacks

import (
	"bytes"
	"crypto/sha256"
	"crypto/tls"
	"encoding/binary"
	"slices"
)

// IsServerHello reports whether a record begins with that message.
func IsServerHello(record []byte) bool {
	const serverHello = 2
	return record[0] == handshakeRecord && record[recordHeaderBytes] == serverHello
}

// CompatCopies returns a change_cipher_spec record count times over, and any other record as it is.
func CompatCopies(record []byte, count int) []byte {
	if bytes.Equal(record, compatRecord) {
		return bytes.Repeat(record, count)
	}
	return record
}

// HugeHello returns the first record of a hello that is like the one in this record, but declares size bytes.
func HugeHello(record []byte, size int) []byte {
	return inRecords(tls.VersionTLS12, Redeclare(record[recordHeaderBytes:], size)[:min(size, recordBytes)])
}

// RetryRequest turns the record of a TLS 1.3 ServerHello into those of a HelloRetryRequest with a cookie of that size.
func RetryRequest(record []byte, cookieBytes int) []byte {
	const versionBytes, suiteAndCompression, cookieExtension = 2, 3, 44
	const onlyTLS13 = "\x00\x2b\x00\x02\x03\x04"
	hello, marker := record[recordHeaderBytes:], sha256.Sum256([]byte("HelloRetryRequest"))
	random := messageHeaderBytes + versionBytes
	session := random + len(marker)
	message := slices.Concat(hello[:random], marker[:], hello[session:][:1+int(hello[session])+suiteAndCompression])
	extensions := append(binary.BigEndian.AppendUint16([]byte(onlyTLS13), cookieExtension),
		vector(vector(bytes.Repeat([]byte{'c'}, cookieBytes)))...)
	message = append(message, vector(extensions)...)
	return inRecords(tls.VersionTLS12, Redeclare(message, len(message)-messageHeaderBytes))
}
