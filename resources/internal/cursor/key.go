package cursor

import (
	"encoding/base64"
	"encoding/binary"
	"hash/crc32"
)

// Seal returns the cursor that continues a query after key. It is a checksum
// and the key, in base64. The checksum covers the query too, so a cursor that
// was cut short or taken from another query is refused, not misread. It is no
// secret.
func Seal(query, key string) string {
	sum := crc32.ChecksumIEEE([]byte(query + "\x00" + key))
	return base64.RawURLEncoding.EncodeToString(append(binary.BigEndian.AppendUint32(nil, sum), key...))
}

// Open returns the key of a cursor that [Seal] made for the same query.
func Open(query, sealed string) (key string, ok bool) {
	data, err := base64.RawURLEncoding.DecodeString(sealed)
	if err != nil || len(data) < crc32.Size {
		return "", false
	}
	key = string(data[crc32.Size:])
	return key, Seal(query, key) == sealed
}
