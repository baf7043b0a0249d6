"""Which network addresses a URL typed into the admin may reach."""

import ipaddress
from contextlib import suppress

from django.conf import settings

_NAT64 = ipaddress.ip_network("64:ff9b::/96")
# Azure's host agent answers on an address that is public by the book.
_PLATFORM_ADDRESSES = {ipaddress.ip_address("168.63.129.16")}


def is_allowed_name(host: str, port: int) -> bool:
    """Return whether ALLOWED_PRIVATE_HOSTS lists this host, alone or with this port."""
    allowed = {entry.lower() for entry in settings.ALLOWED_PRIVATE_HOSTS}
    name = f"[{host}]" if ":" in host else host
    return not allowed.isdisjoint({name.lower(), f"{name.lower()}:{port}"})


def is_allowed_address(text: str) -> bool:
    """Return whether an IP address is public, or is in a network that ALLOWED_PRIVATE_HOSTS lists."""
    address = ipaddress.ip_address(text)
    if address.version == 6:
        inner = address.ipv4_mapped or address.sixtofour
        address = ipaddress.IPv4Address(int(address) & 0xFFFFFFFF) if address in _NAT64 else inner or address
    for entry in settings.ALLOWED_PRIVATE_HOSTS:
        with suppress(ValueError):  # The entry is a name.
            if address in ipaddress.ip_network(entry, strict=False):
                return True
    special = address.is_multicast or address.is_reserved or getattr(address, "is_site_local", False)
    return address.is_global and not special and address not in _PLATFORM_ADDRESSES
