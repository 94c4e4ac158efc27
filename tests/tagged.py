"""Metadata as other programs write it."""

import zlib

from PIL import Image

NAMESPACES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "dc": "http://purl.org/dc/elements/1.1/",
    "e": "http://ns.adobe.com/exif/1.0/",  # A prefix is the writer's choice.
    "tiff": "http://ns.adobe.com/tiff/1.0/",
    "dji": "http://www.dji.com/drone-dji/1.0/",
    "GCamera": "http://ns.google.com/photos/1.0/camera/",
    "GPano": "http://ns.google.com/photos/1.0/panorama/",
    "mwg-rs": "http://www.metadataworkinggroup.com/schemas/regions/",
    "stArea": "http://ns.adobe.com/xmp/sType/Area#",
}


def xmp(attributes="", elements=""):
    declared = " ".join(f'xmlns:{prefix}="{name}"' for prefix, name in NAMESPACES.items())
    description = f"<rdf:Description {attributes}>{elements}</rdf:Description>"
    root = '<x:xmpmeta xmlns:x="adobe:ns:meta/">'
    return f"{root}<rdf:RDF {declared}>{description}</rdf:RDF></x:xmpmeta>".encode()


def exif(tags):
    block = Image.Exif()
    block.update(tags)
    return block.tobytes()


def iptc(datasets):
    return b"".join(
        bytes([0x1C, 2, number]) + len(text).to_bytes(2) + text for number, text in datasets.items()
    )


def with_segment(jpeg, marker, body):
    return jpeg[:2] + bytes([0xFF, marker]) + (len(body) + 2).to_bytes(2) + body + jpeg[2:]


def with_iptc(jpeg, datasets):
    records = iptc(datasets)
    resource = b"8BIM\4\4\0\0" + len(records).to_bytes(4) + records + bytes(len(records) % 2)
    return with_segment(jpeg, 0xED, b"Photoshop 3.0\0" + resource)


def with_chunk(png, kind, body):
    chunk = len(body).to_bytes(4) + kind + body + zlib.crc32(kind + body).to_bytes(4)
    return png[:33] + chunk + png[33:]
