// JSON in localStorage and sessionStorage. The page still works if storage is refused or full.

function jsonStorage(storage) {
  return {
    read(key, fallback) {
      try {
        return JSON.parse(window[storage].getItem(`emdb:${key}`)) ?? fallback;
      } catch {
        return fallback;
      }
    },
    write(key, value) {
      try {
        window[storage].setItem(`emdb:${key}`, JSON.stringify(value));
        return true;
      } catch {
        return false;
      }
    },
  };
}

export const inBrowser = jsonStorage("localStorage");
export const inTab = jsonStorage("sessionStorage");
