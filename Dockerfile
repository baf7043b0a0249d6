# Untested: this image has not been built.
FROM python:3.11-slim AS build
WORKDIR /source
COPY requirements.txt .
RUN python -m venv /opt/chatsite && /opt/chatsite/bin/pip install --no-cache-dir -r requirements.txt
COPY . .
RUN /opt/chatsite/bin/pip install --no-cache-dir --no-deps .

FROM python:3.11-slim
COPY --from=build /opt/chatsite /opt/chatsite
RUN useradd --system chatsite && install -d -o chatsite -m 700 /data
USER chatsite
ENV PATH=/opt/chatsite/bin:$PATH DATA_DIR=/data
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK CMD ["python", "-c", "import urllib.request as web; web.urlopen('http://127.0.0.1:8000/readyz')"]
CMD ["chatsite", "serve", "--host", "0.0.0.0"]
