//! One entry of a Windows access list, and the spellings of its rights.

use super::super::table::key;
use crate::model::{Name, Origin};

/// What one file says about one path.
#[derive(Default)]
pub struct AccessList {
    /// In the order in which Windows tries them.
    pub entries: Vec<AclEntry>,
    /// Why nothing is sure. A gap has the same words.
    pub doubt: Option<String>,
    /// Whether it takes entries from the folder above, where the report says.
    pub inherits: Option<bool>,
}

#[derive(Clone, Default)]
pub struct AclEntry {
    pub trustee: Name,
    pub denies: bool,
    pub mask: AccessBits,
    /// As the report has them.
    pub rights: Name,
    pub is_inherited: bool,
    /// It applies to what is in the folder, and not to the folder.
    pub is_for_contents_only: bool,
    /// It stops at this folder, or at what lies directly in it.
    pub stays_here: bool,
    pub origin: Origin,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct AccessBits(pub u32);

const READ_DATA: u32 = 1;
const WRITE_DATA: u32 = 2;
const GENERIC_ALL: u32 = 0x1000_0000;
const GENERIC_WRITE: u32 = 0x4000_0000;
const GENERIC_READ: u32 = 0x8000_0000;

/// The words of icacls, .NET, Explorer and people, by whether they hold reading and writing of data.
const WORDS: [(u32, &str); 4] = [
    (
        READ_DATA | WRITE_DATA,
        "f m ga fullcontrol modify genericall full fullaccess change readwrite readandwrite rw edit \
         editor contribute owner vollzugriff ändern contrôletotal modification controltotal modificar",
    ),
    (
        READ_DATA,
        "r rx rd gr read readandexecute readexecute readdata listdirectory genericread readonly ro \
         view viewer viewonly reader lesen lesenausführen lecture lectureetexécution lectura",
    ),
    (WRITE_DATA, "w wd gw write writedata createfiles genericwrite schreiben écriture escritura"),
    (
        0,
        "d de rc wdac wo s as ma ge ad rea wea x dc ra wa synchronize delete readpermissions \
         changepermissions takeownership appenddata createdirectories readextendedattributes \
         writeextendedattributes executefile traverse deletesubdirectoriesandfiles readattributes \
         writeattributes genericexecute none noaccess limitedaccess",
    ),
];

impl AccessBits {
    pub const ALL: Self = Self(GENERIC_ALL);

    /// Names or numbers with commas between them. `None` if one is not known.
    pub fn parse(written: &str) -> Option<Self> {
        let one = |part: &str| {
            let word = key(part);
            let number = match part.trim().strip_prefix("0x") {
                Some(hex) => i64::from_str_radix(hex, 16).ok(),
                None => crate::sources::table::whole(part.trim()).parse().ok(),
            };
            // .NET prints the highest bit as a sign.
            let bits =
                |it: i64| u32::try_from(it).ok().or(i32::try_from(it).ok().map(i32::cast_unsigned));
            let named =
                || WORDS.iter().find(|(_, all)| all.split_whitespace().any(|it| it == word));
            number.map_or_else(|| named().map(|&(bits, _)| bits), bits)
        };
        written.split([',', ';']).try_fold(0, |mask, part| Some(mask | one(part)?)).map(Self)
    }

    pub fn reads(self) -> bool {
        self.0 & (READ_DATA | GENERIC_READ | GENERIC_ALL) != 0
    }

    pub fn writes(self) -> bool {
        self.0 & (WRITE_DATA | GENERIC_WRITE | GENERIC_ALL) != 0
    }
}

/// The entries of a security descriptor in SDDL. `None` if one is of a kind that is not known.
pub fn of_sddl(sddl: &str, origin: &Origin) -> Option<Vec<AclEntry>> {
    let list = &sddl[sddl.find("D:")? + 2..];
    let list = list.split("S:").next()?.trim();
    if list.contains("NO_ACCESS_CONTROL") {
        return Some(vec![AclEntry::for_everyone(origin)]);
    }
    let pairs = |text: &str| -> Vec<String> {
        text.as_bytes().chunks(2).map(|it| String::from_utf8_lossy(it).into()).collect()
    };
    let entry = |written: &str| {
        let fields: Vec<_> = written.strip_suffix(')')?.split(';').collect();
        let [kind @ ("A" | "D"), flags, rights, _, _, trustee] = fields[..] else { return None };
        let bits = |code: &String| match &**code {
            "FA" | "GA" => Some(GENERIC_ALL),
            "FR" | "GR" | "CC" => Some(READ_DATA),
            "FW" | "GW" | "DC" => Some(WRITE_DATA),
            "FX" | "GX" | "SD" | "RC" | "WD" | "WO" | "LC" | "SW" | "RP" | "WP" | "DT" | "LO"
            | "CR" => Some(0),
            _ => None,
        };
        let mask = match rights.starts_with("0x") {
            true => AccessBits::parse(rights)?,
            false => {
                AccessBits(pairs(rights).iter().try_fold(0, |mask, code| Some(mask | bits(code)?))?)
            }
        };
        let has = |flag: &str| pairs(flags).iter().any(|it| it == flag);
        Some(AclEntry {
            trustee: match trustee {
                "WD" => "Everyone",
                "AU" => r"NT AUTHORITY\Authenticated Users",
                "BU" => r"BUILTIN\Users",
                "BA" => r"BUILTIN\Administrators",
                "DU" => "Domain Users",
                "DA" => "Domain Admins",
                "SY" | "LS" | "NS" | "AC" => r"NT AUTHORITY\SYSTEM",
                "CO" | "CG" => "CREATOR OWNER",
                sid if sid.starts_with("S-") => sid,
                _ => return None,
            }
            .into(),
            denies: kind == "D",
            mask,
            rights: rights.into(),
            is_inherited: has("ID"),
            is_for_contents_only: has("IO"),
            stays_here: has("NP") || !(has("OI") || has("CI")),
            origin: origin.clone(),
        })
    };
    list.split('(').skip(1).map(entry).collect()
}

impl AclEntry {
    /// What it means to have no access list at all.
    pub fn for_everyone(origin: &Origin) -> Self {
        let (trustee, rights) = ("Everyone".into(), "no permissions are set".into());
        Self { trustee, rights, mask: AccessBits::ALL, origin: origin.clone(), ..Self::default() }
    }
}
