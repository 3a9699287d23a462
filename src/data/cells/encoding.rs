//! Bytes as text, in the encoding that `chardetng` finds.

use std::borrow::Cow;
use std::cell::OnceCell;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};

/// How much the detector sees, from the first byte that is not ASCII.
const SAMPLE_BYTES: usize = 1 << 14;

/// Decodes the pieces of one file, all in the same encoding.
#[derive(Default)]
pub struct Decoder(OnceCell<&'static Encoding>);

impl Decoder {
    /// For a format that states its encoding.
    pub fn of(encoding: &'static Encoding) -> Self {
        Self(encoding.into())
    }

    /// Also says whether any bytes made no sense, and were replaced.
    pub fn decode<'a>(&self, bytes: &'a [u8]) -> (Cow<'a, str>, bool) {
        let ascii = Encoding::ascii_valid_up_to(bytes);
        let encoding =
            if ascii == bytes.len() { UTF_8 } else { self.0.get_or_init(|| detect(bytes, ascii)) };
        encoding.decode_without_bom_handling(bytes)
    }
}

fn detect(bytes: &[u8], ascii: usize) -> &'static Encoding {
    let sample = &bytes[..bytes.len().min(ascii + SAMPLE_BYTES)];
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(sample, sample.len() == bytes.len());
    let guess = detector.guess(None, Utf8Detection::Allow);
    // It needs words to go by: in a column of `£12` or `12 €` it sees Japanese or Russian.
    let is_word = |run: &[u8]| run[0] != run[2] && !run.iter().any(u8::is_ascii);
    if guess == UTF_8 || sample[ascii..].windows(4).any(is_word) { guess } else { WINDOWS_1252 }
}

#[cfg(test)]
mod tests {
    use encoding_rs::{GBK, SHIFT_JIS, WINDOWS_1251};

    use super::*;

    fn misread(encoding: &'static Encoding, cells: &[&str]) -> Vec<String> {
        let mut wrong = Vec::new();
        for cell in cells {
            for (rows, separator) in [(1, ','), (3, ';'), (40, '\t'), (2000, ','), (2000, ';')] {
                let row = |row: usize| {
                    let cell = cell.replace('#', &(row * 7919 % 5000).to_string());
                    format!("{row}{separator}{cell}{separator}0.{row}\n")
                };
                let text: String = (0..rows).map(row).collect();
                let bytes = encoding.encode(&text).0;
                let read = Decoder::default().decode(&bytes).0;
                if read != text {
                    wrong.push(format!("{rows} of {cell}: {:?}", read.lines().next()));
                }
            }
        }
        wrong
    }

    #[test]
    fn western_signs_and_accents_are_read_in_short_files_and_long() {
        let signs = "£#|-£#.50|# £|€#|€ #|#€|# €|#,50\u{a0}€|¥#|#°|# °C|#\u{a0}000|–#|–|#’000|# µg|\
            # m²|£#,€#|£#,#°|£#,Zürich|# €,Köln|±#|#½|§ #|££££,£#";
        let words = "Zürich|Köln|Genève|São Paulo|Málaga|Århus|Malmö|Tromsø|Größe|Müller|café|é|\
            Île-de-France|não|sí|España|A Coruña|Besançon|Österreich|MÜNCHEN|don’t|“so”|été|Évry|\
            männlich|élevé|Reykjavík|Jyväskylä|18–24|Nº #|1ª|João|Conceição|CONCEIÇÃO";
        let cells: Vec<&str> = signs.split('|').chain(words.split('|')).collect();
        for encoding in [WINDOWS_1252, UTF_8] {
            assert_eq!(misread(encoding, &cells), [""; 0], "{}", encoding.name());
        }
    }

    #[test]
    fn other_scripts_are_read() {
        assert_eq!(misread(WINDOWS_1251, &["Нижний Новгород и область"]), [""; 0]);
        assert_eq!(misread(SHIFT_JIS, &["東京都の会社員です"]), [""; 0]);
        assert_eq!(misread(GBK, &["北京市的公司职员"]), [""; 0]);
    }
}
