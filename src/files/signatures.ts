// biome-ignore-all lint/suspicious/noControlCharactersInRegex: the patterns match bytes

/** How many of a file's first bytes the signatures need. */
export const HEAD_BYTES = 64;

/**
 * File signatures; the first that matches wins. The result goes into request hashes, so this table
 * must never change. That is why it does not come from a library.
 */
const SIGNATURES: [signature: RegExp, type: string][] = [
  // Formats that share a container, and are told apart by a word in the header
  [/^.{4}ftypM4A/s, "audio/mp4"],
  [/^.{4}ftyp(hei|mif1)/s, "image/heic"],
  [/^.E\xdf\xa3.*webm/s, "video/webm"],
  [/^OggS.*OpusHead/s, "audio/opus"],
  [/^RIFF.*WAVE/s, "audio/wav"],
  [/^.{4}ftypavif/s, "image/avif"],
  [/^.{4}(ftypqt|free|mdat|moov|wide)/s, "video/quicktime"],
  [/^.{4}ftyp/s, "video/mp4"],
  [/^OggS.{24}(\x80theora|\x01video\0)/s, "video/ogg"],
  [/^OggS.{24}(\x01vorbis|\x7fFLAC|Speex {2})/s, "audio/ogg"],
  // Pictures
  [/^\xff\xd8\xff/, "image/jpeg"],
  [/^\x89PNG\r\n\x1a\n/, "image/png"],
  [/^GIF8[79]a/, "image/gif"],
  [/^RIFF.{4}WEBP/s, "image/webp"],
  [/^BM/, "image/bmp"],
  [/^(II\*\0(?!\x10\0\0\0CR)|MM\0\*)/, "image/tiff"],
  [/^\0\0\x01\0/, "image/x-icon"],
  [/^<svg/, "image/svg+xml"],
  // Sound and video
  [/^(ID3|\xff[\xf2\xf3\xfb])/, "audio/mpeg"],
  [/^\xff[\xf1\xf9]/, "audio/aac"],
  [/^fLaC/, "audio/flac"],
  [/^MThd/, "audio/midi"],
  [/^FORM.{4}AIFF/s, "audio/x-aiff"],
  [/^(G|\0\0\x01[\xb3\xba])/, "video/mpeg"],
  [/^RIFF.{4}AVI /s, "video/x-msvideo"],
  [/^\x1aE\xdf\xa3/, "video/x-matroska"],
  // Other files, so that a wrong label cannot pass them off as media
  [/^OggS/, "application/ogg"],
  [/^(\xef\xbb\xbf)?%PDF/, "application/pdf"],
  [/^%!PS/, "application/postscript"],
  [/^\{\\rtf1/, "application/rtf"],
  [/^[{[]/, "application/json"],
  [/^<\?xml /, "application/xml"],
  [/^\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1/, "application/msword"],
  [/^8BPS/, "application/x-photoshop"],
  [/^[CF]WS/, "application/x-shockwave-flash"],
  [/^PK(\x03\x04|\x05\x06|\x07\x08)/, "application/zip"],
  [/^(\x1f\x8b|\xfd7zXZ\0\0)/, "application/gzip"],
  [/^BZh/, "application/x-bzip2"],
  [/^7z\xbc\xaf'\x1c/, "application/x-7z-compressed"],
  [/^Rar!\x1a\x07\x01?\0/, "application/vnd.rar"],
  [/^SQLite format 3\0/, "application/vnd.sqlite3"],
  [/^\0asm/, "application/wasm"],
  [/^(\x7fELF|\xfe\xed\xfa\xcf)/, "application/x-executable"],
  [/^SP01/, "application/octet-stream"],
  [/^PL/, "application/vnd.ms-fontobject"],
  [/^\0\x01\0\0\0/, "font/ttf"],
  [/^OTTO/, "font/otf"],
  [/^wOFF/, "font/woff"],
  [/^wOF2/, "font/woff2"],
  [/^Received:/, "message/rfc822"],
  [/^1\r\n00:/, "application/x-subrip"],
  [/^(\xef\xbb\xbf)?WEBVTT[\n\r \t]/, "text/vtt"],
  [/^\xef\xbb\xbf/, "text/plain; charset=UTF-8"],
  [/^\xff\xfe\0\0/, "text/plain; charset=UTF-32LE"],
  [/^\0\0\xfe\xff/, "text/plain; charset=UTF-32BE"],
  [/^\xff\xfe/, "text/plain; charset=UTF-16LE"],
  [/^\xfe\xff/, "text/plain; charset=UTF-16BE"],
];

/** The type that a file's first bytes show, given as one character each. */
export function typeOfSignature(head: string): string | undefined {
  return SIGNATURES.find(([signature]) => signature.test(head))?.[1];
}
